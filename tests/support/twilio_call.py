"""The Twilio stand-in's side of one call: it follows our TwiML and speaks ConversationRelay."""

import base64
import hmac
import json
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit
from uuid import uuid4
from xml.etree import ElementTree

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

_ENDINGS = ("completed", "busy", "no-answer", "failed")
_HTTP = httpx.Client(trust_env=False, timeout=15)


def signature(token, url, fields):
    signed = url + "".join(name + fields[name] for name in sorted(fields))
    return base64.b64encode(hmac.digest(token.encode(), signed.encode(), "sha1")).decode()


class Line:
    """Signed requests to us, from one Twilio account."""

    def __init__(self, twilio, account_sid):
        self.twilio = twilio
        self.account_sid = account_sid

    def post(self, url, fields):
        fields = {"AccountSid": self.account_sid, **fields}
        return _HTTP.post(self.reach(url), data=fields, headers=self._signed(url, fields))

    def report(self, url, fields):
        if not self.twilio.loses_callbacks:
            response = self.post(url, fields)
            assert response.is_success, response.text

    def open(self, url):
        return connect(self.reach(url), additional_headers=self._signed(url, {}), proxy=None).__enter__()

    def reach(self, url):
        scheme, _, rest = url.partition("://")
        for public, private in self.twilio.proxy.items():
            if rest.startswith(host := public.partition("://")[2]):
                url = private + rest.removeprefix(host)
                url = url.replace("http", "ws", 1) if scheme.startswith("ws") else url
        assert urlsplit(url).hostname == "127.0.0.1", f"{url} is not on loopback"
        return url

    def _signed(self, url, fields):
        return {"X-Twilio-Signature": signature(self.twilio.tokens[self.account_sid], url, fields)}


class Call:
    """`heard` is all that was said to the person, by the agent or by `<Say>`."""

    def __init__(self, line, sid, from_, to, direction, status_url):
        self.line, self.sid, self.from_, self.to = line, sid, from_, to
        self.direction, self.status_url = direction, status_url
        self.created_at = time.time()
        self.status, self.answered_by = "queued", None
        self.heard = []
        self.transferred_to = self.socket = self.relay = self.error = None
        self.transfer_status = "completed"
        self.reports_playback = True
        self.settled = threading.Event()
        self._action = self._recording_url = None

    def ring(self, request, plan):
        try:
            self.report("ringing")
            if plan in _ENDINGS:
                self.finish(plan)
            elif plan != "ring":
                if detection := request.get("MachineDetection"):
                    machine = "machine_start" if detection == "Enable" else "machine_end_beep"
                    self.answered_by = machine if plan == "machine" else "human"
                self.report("in-progress")
                self.answer(request["Url"])
                if callable(plan):
                    plan(self)
                    self.hang_up()
        except Exception as error:
            self.error = error
        finally:
            self.settled.set()

    def answer(self, url, connect=True):
        self.status = "in-progress"
        self._follow(url)
        if self.relay is not None and connect:
            self.connect()

    def connect(self, **changes):
        self.socket = self.line.open(self.relay.get("url"))
        parameters = {each.get("name"): each.get("value") for each in self.relay}
        setup = {"type": "setup", "callSid": self.sid, "accountSid": self.line.account_sid}
        setup |= {"from": self.from_, "to": self.to, "direction": self.direction}
        self.send(setup | {"customParameters": parameters} | changes)

    def send(self, frame):
        self.socket.send(json.dumps(frame))

    def receive(self, timeout=30):
        frame = json.loads(self.socket.recv(timeout=timeout))
        if frame["type"] == "text":
            assert isinstance(frame["token"], str) and isinstance(frame["last"], bool), frame
        else:
            assert frame["type"] == "end" and isinstance(frame["handoffData"], str), frame
        return frame

    def hear(self):
        """The agent's next reply. If the session ends instead, the call goes on as our TwiML says."""
        reply = ""
        try:
            while (frame := self.receive())["type"] == "text":
                reply += frame["token"]
                if frame["last"]:
                    break
        except ConnectionClosed:
            frame = None
        if reply:
            self.heard.append(reply.strip())
        if frame is None:
            self.drop()
        elif frame["type"] == "end":
            self._leave_relay(SessionStatus="ended", HandoffData=frame["handoffData"])
        elif self.reports_playback:
            with suppress(ConnectionClosed):
                self.send({"type": "info", "name": "tokensPlayed", "value": reply})
        return reply.strip()

    def say(self, text):
        self.send({"type": "prompt", "voicePrompt": text, "lang": "en-US", "last": True})
        return self.hear()

    def press(self, digit):
        self.send({"type": "dtmf", "digit": digit})
        return self.hear()

    def interrupt(self, heard):
        self.send({"type": "interrupt", "utteranceUntilInterrupt": heard, "durationUntilInterruptMs": 900})

    def wait_for_end(self):
        while self.status not in _ENDINGS:
            self.hear()

    def drop(self):
        """The socket fails while the caller is still there."""
        self._leave_relay(SessionStatus="failed", ErrorCode="64105")

    def hang_up(self):
        if self.socket is not None:
            self.socket.close()
        self.finish("completed")

    def finish(self, status):
        if self.status in _ENDINGS:
            return
        self.report(status)
        if self._recording_url:
            sid = "RE" + uuid4().hex
            recording = {"sid": sid, "call_sid": self.sid, "account_sid": self.line.account_sid}
            self.line.twilio.recordings[sid] = recording | {"status": "completed"}
            fields = {"CallSid": self.sid, "RecordingSid": sid, "RecordingStatus": "completed"}
            self.line.report(self._recording_url, fields)

    def report(self, status):
        self.status = status
        self.line.report(self.status_url, self.fields())

    def fields(self):
        fields = {"CallSid": self.sid, "From": self.from_, "To": self.to, "CallerName": ""}
        fields |= {"Direction": self.direction, "CallStatus": self.status}
        return fields | ({"AnsweredBy": self.answered_by} if self.answered_by else {})

    def _leave_relay(self, **fields):
        if self.socket is not None:
            self.socket.close()
        if self.status not in _ENDINGS:
            self._follow(self._action, **fields)

    def _follow(self, url, **fields):
        response = self.line.post(url, self.fields() | fields)
        assert response.status_code == 200 and "xml" in response.headers["content-type"], response.text
        for verb in ElementTree.fromstring(response.text):
            assert verb.tag in ("Say", "Start", "Connect", "Dial", "Hangup"), verb.tag
            if verb.tag == "Say":
                self.heard.append(verb.text)
            elif verb.tag == "Start":
                self._recording_url = verb.find("Recording").get("recordingStatusCallback")
            elif verb.tag == "Connect":
                self._action, self.relay = verb.get("action"), verb.find("ConversationRelay")
                return
            elif verb.tag == "Dial":
                self.transferred_to = verb.findtext("Number")
                self._follow(verb.get("action"), DialCallStatus=self.transfer_status)
                return
        self.finish("completed")
