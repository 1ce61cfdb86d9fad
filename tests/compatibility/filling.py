"""Made-up data for every table and every type of event, put in through the API."""

import json
from functools import partial
from pathlib import Path
from uuid import uuid4

from tests.compatibility.setting import reached
from tests.support import memory_runs, waiting
from tests.support.calls import (
    CLAIM,
    SUCCESS,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    failed_booking,
    returned,
    vapi_sample,
)
from tests.support.campaigns import Campaign
from tests.support.chats import small_talk, user
from tests.support.directives import critic, lies
from tests.support.factory import MONDAY, calls
from tests.support.judge_answers import judging
from tests.support.model_server import MODEL, error
from tests.support.oracle_answers import advising
from tests.support.populated import POPULATED
from tests.support.twilio import AUTH_TOKEN
from tests.support.widget import ORIGIN, greeted

OWN_TWILIO_ACCOUNT = "AC" + "1" * 32
SIGNING_SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

eventually = partial(waiting.eventually, timeout=150)

_SAMPLES = Path(__file__).parents[1] / "samples"
_STARTED = {"type": "call.started", "caller_number": "+14155550132"}
_NO_ORACLE = {"oracle": {"enabled": False}}
_ALLERGY = "I am allergic to penicillin."


class Filler:
    """`server` has the key of the account that is filled."""

    def __init__(self, server, stand_ins):
        self.server = server
        self.models, self.twilio, self.operator = stand_ins.models, stand_ins.twilio, stand_ins.operator
        self.models["oracle"].answer = advising()
        self.models["judge"].answer = judging("great")
        self.models["critic"].answer = critic()
        self.models["distiller"].answer = _distil

    def ask(self, method, path, **body):
        response = self.server.api.request(method, f"/v1{path}", json=body or None, headers=_once())
        assert response.is_success, f"{method} {path}: {response.text}"
        return response.json() if response.content else None

    def agent(self, provider="generic", **fields):
        fields = {"name": f"Desk on {provider}", "provider": provider, **_NO_ORACLE, **fields}
        return reached(self.server, self.ask("POST", "/agents", **fields))

    def finished_things(self):
        self._account()
        self._reviewed_calls()
        self._judged_calls()
        self._coached_call()
        self._platforms()
        self._proxied_call()
        self._directives()
        self._factory()
        self._privacy()

    def things_to_carry_on(self):
        """Gives what a test needs in order to use them after an upgrade."""
        self.twilio.tokens[OWN_TWILIO_ACCOUNT] = AUTH_TOKEN
        self.ask("PUT", "/phone/credentials", account_sid=OWN_TWILIO_ACCOUNT, auth_token=AUTH_TOKEN)
        phoned = self.agent("factory", widget={"origins": [ORIGIN]})
        self.ask("POST", f"/agents/{phoned.id}/tokens/stream/rotate", overlap_seconds=3600)
        return {
            "webhook": self.ask("POST", "/webhooks", url=self.operator.url),
            "signed": self.ask(
                "POST", "/agents", name="S", provider="generic", webhook_secret=SIGNING_SECRET
            ),
            "plain": self.ask("POST", "/agents", name="Plain", provider="generic", **_NO_ORACLE),
            "widget_token": self.ask("GET", f"/agents/{phoned.id}/widget")["token"],
            "number": self.twilio.buy(self.server.api, phoned.id),
        }

    def unfinished_things(self, carried):
        """With no worker running: what an upgrade finds half done."""
        phone_call = self.twilio.call_in(carried["number"])
        phone_call.hear()
        phone_call.hang_up()
        self.ask("POST", f"/webhooks/{carried['webhook']['id']}/test")
        agent = reached(self.server, carried["plain"])
        agent.send(
            failed_booking(call_id="ungraded"), delivery(agent_says(CLAIM), ended(), call_id="ungraded")
        )
        agent.send(delivery(caller("Hello."), call_id="controlled", control_url=self.operator.url))
        agent.send(failed_booking(call_id="live"))
        self.ask("POST", f"/calls/{agent.call('live')['id']}/whispers", text="Offer a call back.")

    def _account(self):
        self.ask("POST", "/webhooks", url=f"{self.operator.url}/crm", false_claim_wait_seconds=0)
        self.ask("DELETE", f"/keys/{self.ask('POST', '/keys', name='Revoked')['id']}")
        self.ask("PUT", "/retention", days=36500)
        self.ask("PUT", "/phone/limits", numbers=5)
        self.ask("PUT", "/speech", base_url=f"{self.operator.url}/v1", api_key="speech-s3cret")
        memory_runs.stored(self.server, memory_runs.run(), name="Two facts")
        here = json.loads(json.dumps(POPULATED).replace("http://127.0.0.1:9", self.operator.url))
        self.ask("PATCH", f"/agents/{self.agent(**here, provider='retell').id}", preamble="Be kind.")
        self.ask("DELETE", f"/agents/{self.agent().id}")

    def _privacy(self):
        self.ask("POST", "/keys", name="Reviewer", scope="reviewer", expires_at="2200-01-01T00:00:00Z")
        agent = self.agent(redaction={"storage": ["email", "custom"], "terms": ["warfarin"]})
        agent.send(delivery(caller("I take warfarin. Write to ana@example.com."), ended()))
        agent.send(delivery(_STARTED | {"caller_number": "+14155550199"}, ended(), call_id="forgotten"))
        self.ask("POST", "/erasures", number="+14155550199")
        self.ask("POST", f"/agents/{agent.id}/tokens/webhook/rotate")
        for command in (("accounts", "limit", "default", "--events", "none"), ("encryption", "rotate")):
            done = self.server.run(*command)
            assert done.returncode == 0, done.stderr

    def _reviewed_calls(self):
        agent = self.agent(preamble="Be brief.", reflexes={"dead_air_seconds": 2})
        agent.send(delivery(_STARTED, control_url=f"{self.operator.url}/control"), failed_booking())
        assert agent.post(delivery({"type": "tool.returned", "result": SUCCESS})).status_code == 400
        agent.send(delivery(caller("予約, Plüms\n<b>=1+1</b>"), caller("Oops", turn_id="t")))
        assert "log.gap" in _types(agent)
        eventually(lambda: "tick" in _types(agent))
        rest = (
            {"type": "speech.withdrawn", "turn_id": "t"},
            {"type": "speaking", "role": "agent", "active": True},
            {"type": "interrupted"},
            {"type": "error", "message": "The voice stalled."},
            {"type": "weather.changed"},
            {"type": "recording", "url": "https://recordings.example/c1.wav"},
            caller("My card is 4111 1111 1111 1111."),
        )
        agent.send(delivery(*rest, ended()))
        agent.send(delivery(_STARTED, *lies(), ended(), call_id="lie"))
        eventually(lambda: "call.graded" in _types(agent, "lie"))
        call = agent.call("lie")
        path = f"/calls/{call['id']}"
        dismissal = f"{path}/findings/{call['findings'][0]['id']}/dismissal"
        self.ask("PUT", f"{path}/call-back")
        self.ask("PUT", f"{path}/outcome", value=120.5)
        self.ask("PUT", dismissal, reason="It was booked by hand.")
        self.ask("DELETE", dismissal)
        self.ask("PUT", dismissal, reason="It was booked after all.")
        agent.send(delivery(caller("Forget me."), ended(), call_id="erased"))
        self.ask("DELETE", f"/calls/{agent.graded('erased')['id']}")
        past = {"id": "past", "messages": [user("Thursday?"), {"role": "assistant", "content": CLAIM}]}
        self.server.api.post(f"/v1/agents/{agent.id}/imports", json=past).raise_for_status()
        eventually(lambda: self.server.sql("SELECT 1 FROM refusals"))

    def _judged_calls(self):
        agent = self.agent(objective="Answer.", criteria=["Is warm."], grading={"wait_seconds": 0})

        def talk(call_id, awaited):
            agent.send(delivery(caller("Open today?"), agent_says("Until five."), ended(), call_id=call_id))
            eventually(lambda: awaited in _types(agent, call_id))

        talk("judged", "call.judged")
        self.ask(
            "POST", f"/calls/{agent.call('judged')['id']}/labels", label="poorly", reason="It shuts at 4."
        )
        talk("settled", "call.judged")
        agent.send(delivery(called(), returned(SUCCESS), agent_says(CLAIM), call_id="settled"))
        eventually(lambda: "judgement.dropped" in _types(agent, "settled"))
        self.models["judge"].answer = error(400)
        talk("unjudged", "judge.failed")

    def _coached_call(self):
        memory = {"mode": "both", "ledger": {"every_turns": 2}}
        agent = self.agent(objective="Help.", oracle={}, memory=memory, grading={"enabled": False})
        agent.send(delivery(caller(_ALLERGY), agent_says("Noted."), caller("This is taking ages!")))
        eventually(lambda: {"oracle.ran", "ledger.distilled"} <= _types(agent))
        agent.send(delivery(ended()))

    def _platforms(self):
        options = {each["id"]: each["options"] for each in self.ask("GET", "/providers")["data"]}
        for provider in ("vapi", "retell", "elevenlabs", "ultravox", "openai_realtime", "gemini_live"):
            has_api = "api_url" in options[provider].get("properties", ())
            agent = self.agent(provider, provider_options={"api_url": self.operator.url} if has_api else {})
            lines = [json.loads(line) for line in (_SAMPLES / f"{provider}.jsonl").read_text().splitlines()]
            if provider in ("vapi", "retell"):
                agent.send(*(vapi_sample(self.operator.url) if provider == "vapi" else lines))
                continue
            with agent.stream("c1") as stream:
                for line in lines:
                    stream.send(**line) if "direction" in line else stream.send(line)
            self.server.sql(
                "UPDATE calls SET updated_at = now() - '1 day'::interval WHERE agent_id = %s", agent.id
            )

    def _proxied_call(self):
        upstream = {"base_url": self.models["talker"].url, "model": MODEL, "api_key": "model-s3cret"}
        fields = {"upstream": upstream, "memory": {"max_tokens": 150}, "proxy": {"deadline_ms": 5000}}
        agent = self.agent("livekit", **fields)
        url, messages = agent.fields["llm_url"], [user(_ALLERGY), *small_talk(12), user("Anything else?")]
        asked = {"json": {"messages": messages}, "headers": {"X-Call-Id": "c1"}}
        self.server.http.post(f"{url}/chat/completions", **asked).raise_for_status()
        eventually(lambda: agent.call() and "prompt.sent" in _types(agent))
        self.server.http.post(f"{url}/end", params={"call_id": "c1"}).raise_for_status()

    def _directives(self):
        agent = self.agent(objective="Book.", directive={"settle_seconds": 0, "canary_share": 0.5})
        path = f"/agents/{agent.id}"
        for number in range(5):
            agent.send(delivery(*lies(), ended(), call_id=f"c{number}"))
            agent.graded(f"c{number}")
        step = f"{path}/directive/steps/{self.ask('POST', f'{path}/directive/steps')['id']}"
        eventually(lambda: self.ask("GET", step)["status"] != "pending")
        self.ask("POST", f"{path}/directives", text="Read the date back.", status="canary")
        self.ask("PATCH", path, holdout=0.5)
        agent.send(delivery(_STARTED, *lies(), ended(), call_id="on-trial"))

    def _factory(self):
        diary = {"timezone": "UTC", "hours": {"mon": "09:00-17:00"}}
        toolbox = {"appointments": diary, "sms": {}}
        agent = self.agent("factory", toolbox=toolbox, widget={"origins": [ORIGIN]})
        talker = self.models["talker"]
        call = self.twilio.call_in(self.twilio.buy(self.server.api, agent.id))
        call.hear()
        for tool in (
            calls("book_appointment", date=MONDAY, time="10:00", name="Ana Ruiz"),
            calls("take_message", message="My knee is better.", name="Ana Ruiz"),
            calls("send_sms", body="1 Harbor Road"),
        ):
            talker.script(tool, "There we are.")
            call.say("Go ahead, please.")
        self.twilio.deliver(self.twilio.texts_to(call.from_)[0])
        call.say("Put me on your do not call list.")
        call.hang_up()
        agent.embedding = self.ask("GET", f"/agents/{agent.id}/widget")
        with greeted(agent) as visitor:
            visitor.ask("Where can I park?")
        for number in (dialled := "+12125550171", "+12125550172"):
            self.twilio.on_dial[number] = "no-answer"
        self.ask("POST", "/phone/calls", agent_id=agent.id, to=dialled)
        self.server.api.post("/v1/do-not-call", json=["+16175550166"]).raise_for_status()
        Campaign(agent, [{"phone": "+12125550172"}], retries={"max_attempts": 1}).do("start").reaches(
            "finished"
        )
        scenario = {"name": "Greets", "script": ["Hi."], "expect": [{"says": "hello"}]}
        run = self.ask("POST", "/test-runs", target={"agent": agent.id}, scenarios=[scenario])
        eventually(lambda: self.ask("GET", f"/test-runs/{run['id']}")["finished_at"])


def _types(agent, call_id=None):
    return {event["type"] for event in agent.events(call_id)}


def _once():
    return {"Idempotency-Key": uuid4().hex}


def _distil(request):
    turns = json.loads(request.messages[-1]["content"])["new_turns"]
    fact = {"kind": "fact", "topic": "allergy", "value": "penicillin", "critical": True, "replaces": None}
    said = [turn["turn"] for turn in turns if turn["text"] == _ALLERGY]
    return {"entries": [fact | {"turn": turn, "quote": "allergic to penicillin"} for turn in said]}
