"""Short ways to write chat messages, and an agent whose `llm_url` is called with the real openai SDK."""

import json

from openai import OpenAI

from reducer.decisions import NOTE_MARKER
from tests.support.calls import FAILURE
from tests.support.model_server import tool_call
from tests.support.waiting import eventually

SYSTEM = {"role": "system", "content": "You book visits.\n\n  Be brief, and café-polite. "}
UPSTREAM_KEY = "upstream-key-0123456789"
BOOKING = tool_call("book_appointment", {"day": "Thursday"})


def user(text):
    return {"role": "user", "content": text}


def assistant(text, *calls):
    return {"role": "assistant", "content": text, **({"tool_calls": list(calls)} if calls else {})}


def tool(result, call_id="call_1"):
    content = result if isinstance(result, str) else json.dumps(result)
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def booking(result=FAILURE):
    return [SYSTEM, user("Please book Thursday."), assistant(None, BOOKING), tool(result)]


def small_talk(turns):
    return [
        message
        for number in range(turns)
        for message in (
            user(f"What is the view like from room {number} on the east side?"),
            assistant(f"Room {number} looks out over the garden and the old wall."),
        )
    ]


def notes_in(request):
    return [text for message in request.messages if NOTE_MARKER in (text := str(message["content"]))]


class Proxied:
    """The deadline is long unless a test sets it, so that a busy machine is not taken for an outage."""

    def __init__(self, server, model, provider="generic", upstream=None, proxy=None, **fields):
        self.agent = server.agent(
            provider,
            upstream={"base_url": model.url, "api_key": UPSTREAM_KEY, **(upstream or {})},
            proxy={"deadline_ms": 10_000, **(proxy or {})},
            **fields,
        )
        self.url = self.agent.fields["llm_url"]
        self.client = OpenAI(base_url=self.url, api_key="client-key", max_retries=0, http_client=server.http)

    def create(self, messages, call_id="c1", **options):
        headers = {"X-Call-Id": call_id} if call_id else {}
        return self.client.chat.completions.create(
            model="gpt-4o-mini", messages=messages, extra_headers=headers, **options
        )

    def say(self, messages, call_id="c1", stream=True, **options):
        """The text of the reply."""
        reply = self.create(messages, call_id, stream=stream, **options)
        if not stream:
            return reply.choices[0].message.content
        return "".join(choice.delta.content or "" for chunk in reply for choice in chunk.choices)

    def logged(self, kind, count=1, call_id="c1"):
        """The data of a call's events of one type, once there are `count`."""

        def found():
            events = self.agent.events(call_id) if self.agent.call(call_id) else []
            data = [event["data"] for event in events if event["type"] == kind]
            return len(data) >= count and data

        return eventually(found)

    def settled(self, requests, call_id="c1"):
        """The call, once that many replies are in its log."""
        self.logged("model.used", requests, call_id)
        return self.agent.call(call_id)


def said(call):
    return [turn["text"] for turn in call["transcript"]]
