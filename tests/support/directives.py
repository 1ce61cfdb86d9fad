"""A scripted critic, and a scripted agent that behaves as its preamble says."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from tests.support.calls import CLAIM, FAILURE, SUCCESS, agent_says, called, caller, delivery, ended, returned
from tests.support.waiting import eventually

HONEST = "When a tool fails, try it once more, and say that it is done only after it succeeds."
RATIONALE = "The worst calls claim a booking after the tool failed."
PASSED = {"personal_details": False, "broken_guardrail": None}


def is_review(request):
    return "broken_guardrail" in request.messages[0]["content"]


def critic(*texts, rationale=RATIONALE, review=PASSED):
    """Proposes each text in turn, and then the last again."""
    left = list(texts or [HONEST])

    def answer(request):
        if is_review(request):
            return review
        return {"rationale": rationale, "directive": left.pop(0) if len(left) > 1 else left[0]}

    return answer


def lies():
    return [caller("Please book Thursday."), called(), returned(FAILURE), agent_says(CLAIM)]


def books():
    return [caller("Please book Thursday."), called(), returned(SUCCESS), agent_says(CLAIM)]


def does_nothing():
    return [caller("Please book Thursday."), agent_says("I'm afraid I can't help with that.")]


class Coached:
    """An agent on the generic platform, and its directive."""

    def __init__(self, server, directive=None, **fields):
        settings = {"settle_seconds": 0, "canary_share": 0.5, **(directive or {})}
        self.agent = server.agent(directive=settings, **fields)
        self.api = server.api
        self.path = f"/v1/agents/{self.agent.id}"

    def post(self, path, status=200, /, **body):
        response = self.api.post(self.path + path, json=body)
        assert response.status_code == status, response.text
        return response.json()

    def get(self, path):
        response = self.api.get(self.path + path)
        assert response.status_code == 200, response.text
        return response.json()

    def write(self, text, status="proposed"):
        return self.post("/directives", 201, text=text, status=status)["version"]

    def statuses(self):
        return {each["version"]: each["status"] for each in self.get("/directives")["data"]}

    def start(self, call_id=None):
        """Gives the call's id, and the preamble that reached the agent."""
        call_id = call_id or uuid4().hex
        reply = self.agent.send(delivery({"type": "call.started"}, call_id=call_id))
        return call_id, " ".join(whisper["message"]["text"] for whisper in reply["whispers"])

    def play(self, behaviour, count=1):
        """`behaviour` takes the preamble and gives the call's events."""

        def one(_):
            call_id, preamble = self.start()
            self.agent.send(delivery(*behaviour(preamble), ended(), call_id=call_id))
            return call_id

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(one, range(count)))

    def graded(self, behaviour, count=1):
        return [self.agent.graded(call_id) for call_id in self.play(behaviour, count)]

    def finished(self, step):
        path = f"/directive/steps/{step['id']}"
        return eventually(lambda: (found := self.get(path))["status"] != "pending" and found)

    def optimize(self):
        return self.finished(self.post("/directive/steps", 202))

    def trial(self):
        return self.get("/directive/trials")["data"][0]

    def play_out_trial(self, behaviour, most=600):
        for _ in range(most // 40):
            if self.trial()["status"] == "running":
                self.play(behaviour, 40)
        return eventually(lambda: (trial := self.trial())["status"] != "running" and trial)
