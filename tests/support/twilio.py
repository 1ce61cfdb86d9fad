"""A loopback stand-in for Twilio: it checks our requests, signs its callbacks, and plays the caller.

    with Twilio() as twilio, Server(folder, **twilio.settings) as server:
        number = twilio.buy(server.api, agent.id)
        call = twilio.call_in(number)
        call.hear()                                  # the greeting
        call.say("Hello")                            # gives the reply
        call.hang_up()

A number that we dial does as `twilio.on_dial[number]` says: "busy", "no-answer", "failed", "machine", "ring",
or a function that is given the answered `Call`. By default a person answers, and waits for the test:
`twilio.dialled(number)`. A list gives one of these for each attempt.
"""

import base64
import itertools
import re
import threading
import time
from email.utils import formatdate
from urllib.parse import parse_qs
from uuid import uuid4

from tests.support.receiver import Receiver
from tests.support.twilio_call import Call, Line
from tests.support.waiting import eventually

ACCOUNT_SID = "AC" + "0" * 32
AUTH_TOKEN = "stand-in-auth-token"
AUDIO = b"ID3\x04\x00\xff\xfb stand-in audio \x00\x80"
TIMEOUT_SECONDS = 2

_FIELDS = {
    "IncomingPhoneNumbers": ({"PhoneNumber", "VoiceUrl"}, {"FriendlyName", "StatusCallback", "AddressSid"}),
    "Calls": ({"To", "From", "Url"}, {"StatusCallback", "StatusCallbackEvent", "MachineDetection"}),
    "Messages": ({"To", "From", "Body"}, {"StatusCallback"}),
}


def _error(status, code, message):
    return status, {"code": code, "message": message, "more_info": "", "status": status}


def _sid(prefix):
    return prefix + uuid4().hex


def _page(key, items):
    return 200, {key: items, "next_page_uri": None, "page": 0}


class Twilio(Receiver):
    """`proxy` maps a public URL's beginning to the loopback address that it leads to."""

    def __init__(self):
        super().__init__()
        self.answer = self._answer
        self.tokens = {ACCOUNT_SID: AUTH_TOKEN}
        self.proxy = {}
        self.numbers, self.calls, self.messages, self.recordings = {}, {}, {}, {}
        self.on_dial = {}
        self.loses_callbacks = False
        self._faults = []
        self._lock = threading.Lock()
        self._unsold = (f"+1415555{each}" for each in itertools.count(2000))

    @property
    def settings(self):
        return {
            "twilio_account_sid": ACCOUNT_SID,
            "twilio_auth_token": AUTH_TOKEN,
            "twilio_base_url": self.url,
            "twilio_timeout_seconds": TIMEOUT_SECONDS,
            "phone_max_numbers": 100,
            "phone_max_concurrent_calls": 100,
        }

    def fail_next(self, method, resource, *faults):
        """Each is an HTTP status, "timeout" (done, but answered late) or "lost" (not done or answered)."""
        self._faults += [(method, resource, fault) for fault in faults]

    def unsold_number(self):
        return next(self._unsold)

    def buy(self, api, agent_id):
        """Buy a number for an agent through our API."""
        body = {"number": self.unsold_number(), "agent_id": agent_id}
        response = api.post("/v1/phone/numbers", json=body, headers={"Idempotency-Key": uuid4().hex})
        assert response.status_code == 201, response.text
        return body["number"]

    def line(self, account_sid=ACCOUNT_SID):
        return Line(self, account_sid)

    def call_in(self, number, caller="+14155550134", connect=True):
        held = self._held(number)
        call = Call(
            self.line(held["account_sid"]), _sid("CA"), caller, number, "inbound", held["status_callback"]
        )
        self.calls[call.sid] = call
        call.answer(held["voice_url"], connect=connect)
        return call

    def calls_to(self, number):
        return [call for call in list(self.calls.values()) if call.to == number]

    def dialled(self, number):
        """The latest call to this number, once it has been picked up or has ended."""
        return eventually(
            lambda: (calls := self.calls_to(number)) and calls[-1].settled.is_set() and calls[-1]
        )

    def texts_to(self, number):
        return [message for message in list(self.messages.values()) if message["to"] == number]

    def deliver(self, message, status="delivered", error_code=None):
        message |= {"status": status, "error_code": error_code}
        fields = {"MessageSid": message["sid"], "MessageStatus": status}
        fields |= {"ErrorCode": str(error_code)} if error_code else {}
        self.line(message["account_sid"]).report(message["status_callback"], fields)

    def _answer(self, request):
        found = re.fullmatch(r"/2010-04-01/Accounts/(\w+)/(\w+)(?:/([\w/]+))?\.(json|mp3)", request.path)
        if not found:
            return _error(404, 20404, "no such resource")
        account, resource, sid, _ = found.groups()
        basic = base64.b64encode(f"{account}:{self.tokens.get(account)}".encode()).decode()
        if account not in self.tokens or request.headers.get("authorization") != f"Basic {basic}":
            return _error(401, 20003, "bad credentials")
        with self._lock:
            fault = next((each for each in self._faults if each[:2] == (request.method, resource)), None)
            fault = fault and self._faults.pop(self._faults.index(fault))[2]
            if isinstance(fault, int):
                return _error(fault, 20000 + fault, "a fault that the test asked for")
            reply = (500, {}) if fault == "lost" else self._act(request, account, resource, sid)
        if fault:
            time.sleep(TIMEOUT_SECONDS + 0.5)
        return reply

    def _act(self, request, account, resource, sid):
        given = parse_qs(request.body.decode()) if request.method == "POST" else request.query
        fields = {name: values[0] for name, values in given.items()}
        if resource == "AvailablePhoneNumbers":
            return self._search(fields)
        if sid is not None:
            return self._one(request, account, resource, sid, fields)
        if request.method == "GET":
            return self._list(account, resource, fields)
        required, optional = _FIELDS[resource]
        if not required <= set(fields) <= required | optional:
            return _error(400, 20001, f"missing or unknown fields in {sorted(fields)}")
        if resource == "IncomingPhoneNumbers":
            return self._sell(account, fields)
        if (self._held(fields["From"]) or {}).get("account_sid") != account:
            return _error(400, 21210, "From is not this account's number")
        if not re.fullmatch(r"\+\d{8,15}", fields["To"]):
            return _error(400, 21211, "To is not a phone number")
        return self._dial(account, fields) if resource == "Calls" else self._text(account, fields)

    def _search(self, fields):
        numbers = [f"+1{fields.get('AreaCode', 415)}55501{each:02}" for each in range(60, 90)]
        offer = {"locality": "Harbor", "region": "CA", "address_requirements": "none"}
        offer["capabilities"] = {"voice": True, "SMS": True, "MMS": False}
        offers = [offer | {"phone_number": each} for each in numbers if not self._held(each)]
        return _page("available_phone_numbers", offers)

    def _one(self, request, account, resource, sid, fields):
        store = self._store(resource)
        if sid not in store or _json(store[sid])["account_sid"] != account:
            return _error(404, 20404, "no such resource")
        if request.method == "DELETE":
            del store[sid]
            return 204, b""
        if request.path.endswith(".mp3"):
            return 200, AUDIO, {"Content-Type": "audio/mpeg"}
        if "VoiceUrl" in fields:
            store[sid] |= {"voice_url": fields["VoiceUrl"], "status_callback": fields["StatusCallback"]}
        if fields.get("Status") == "completed":
            threading.Thread(target=store[sid].hang_up, daemon=True).start()
        return 200, _json(store[sid])

    def _list(self, account, resource, fields):
        names = {"PhoneNumber": "phone_number", "To": "to", "From": "from", "CallSid": "call_sid"}
        wanted = {names[name]: value for name, value in fields.items() if name != "PageSize"}
        wanted["account_sid"] = account
        items = map(_json, reversed(list(self._store(resource).values())))
        return _page(resource.lower(), [item for item in items if wanted.items() <= item.items()])

    def _sell(self, account, fields):
        if self._held(fields["PhoneNumber"]):
            return _error(400, 21422, "the number is not available")
        number = {
            "sid": _sid("PN"),
            "account_sid": account,
            "phone_number": fields["PhoneNumber"],
            "friendly_name": fields.get("FriendlyName"),
            "voice_url": fields["VoiceUrl"],
            "status_callback": fields.get("StatusCallback"),
        }
        self.numbers[number["sid"]] = number
        return 201, number

    def _dial(self, account, fields):
        to = fields["To"]
        call = Call(
            self.line(account), _sid("CA"), fields["From"], to, "outbound-api", fields["StatusCallback"]
        )
        self.calls[call.sid] = call
        plan = self.on_dial.get(to)
        plan = plan.pop(0) if isinstance(plan, list) else plan
        reply = _json(call)
        threading.Thread(target=call.ring, args=(fields, plan), daemon=True).start()
        return 201, reply

    def _text(self, account, fields):
        message = {"sid": _sid("SM"), "account_sid": account, "status": "queued", "error_code": None}
        message |= {"to": fields["To"], "from": fields["From"], "body": fields["Body"]}
        self.messages[message["sid"]] = message | {"status_callback": fields["StatusCallback"]}
        return 201, message

    def _store(self, resource):
        stores = {"Calls": self.calls, "Messages": self.messages, "Recordings": self.recordings}
        return stores.get(resource, self.numbers)

    def _held(self, number):
        return next((each for each in list(self.numbers.values()) if each["phone_number"] == number), None)


def _json(item):
    if isinstance(item, dict):
        return item
    return {
        "sid": item.sid,
        "account_sid": item.line.account_sid,
        "to": item.to,
        "from": item.from_,
        "status": item.status,
        "answered_by": item.answered_by,
        "date_created": formatdate(item.created_at),
    }
