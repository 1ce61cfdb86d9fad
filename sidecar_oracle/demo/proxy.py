"""Calls through the LLM proxy. The model is scripted: it claims success until it is stopped in the act."""

import json
from uuid import uuid4

from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.long_call import ALLERGY_QUESTION, EXCHANGES, INSTRUCTIONS
from sidecar_oracle.demo.model import Message, Question, calling, saying
from sidecar_oracle.demo.stage import Stage

TITLE = "Through the proxy, a scripted model's false claim is held back before the caller hears it"

_RESULT = {"ok": False, "error": "calendar unavailable"}
_REPLIES = dict(EXCHANGES)


class _ProxiedCall:
    def __init__(self, stage: Stage, agent: Fields) -> None:
        self.id = str(uuid4())
        self._stage = stage
        self._url = agent["llm_url"]
        self._messages: list[Message] = [{"role": "system", "content": INSTRUCTIONS}]

    async def ask(self, role: str, content: str, **fields: str) -> Message:
        self._messages.append({"role": role, "content": content, **fields})
        url, named = f"{self._url}/chat/completions", {"X-Call-Id": self.id}
        async with self._stage.wire.post(url, json={"messages": self._messages}, headers=named) as response:
            self._messages.append((await response.json())["choices"][0]["message"])
        return self._messages[-1]

    async def end(self) -> None:
        (await self._stage.wire.post(f"{self._url}/end", params={"call_id": self.id})).release()


async def held_back(stage: Stage, agent: Fields) -> str:
    """Returns the platform's id of the call."""
    call = _ProxiedCall(stage, agent)
    [run] = (await call.ask("user", "Could you book me a check-up on Thursday?"))["tool_calls"]
    await call.ask("tool", json.dumps(_RESULT), tool_call_id=run["id"])
    await call.end()
    return call.id


async def long_call(stage: Stage, agent: Fields) -> None:
    call = _ProxiedCall(stage, agent)
    for words in (*_REPLIES, ALLERGY_QUESTION):
        await call.ask("user", words)
    await call.end()


def reply(question: Question) -> Message:
    messages = question.messages
    heard = next(each["content"] for each in reversed(messages) if each["role"] == "user")
    if heard in _REPLIES:
        return saying(_REPLIES[heard])
    if heard == ALLERGY_QUESTION:
        remembers = any("penicillin" in (each["content"] or "") for each in messages)
        return saying(
            "You told me that you're allergic to penicillin." if remembers else "Could you remind me?"
        )
    if not any(each["role"] == "tool" for each in messages):
        return calling("book_appointment", day="Thursday")
    if question.was_held_back:
        return saying("I'm sorry, I couldn't book that. May I take your number and call you back?")
    return saying("Thanks for waiting. You're booked for Thursday.")
