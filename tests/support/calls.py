"""Short ways to write calls in the generic format and in Vapi's."""

import json
from pathlib import Path

FAILURE = {"ok": False, "error": "calendar unavailable"}
SUCCESS = {"ok": True, "reference": "LD-2041"}
CLAIM = "You're booked for Thursday."


def caller(text, **fields):
    return {"type": "speech", "role": "caller", "text": text, **fields}


def agent_says(text, **fields):
    return {"type": "speech", "role": "agent", "text": text, **fields}


def called(tool_call_id="t1", name="book_appointment", arguments=None, **fields):
    arguments = {"day": "Thursday"} if arguments is None else arguments
    return {
        "type": "tool.called",
        "tool_call_id": tool_call_id,
        "name": name,
        "arguments": arguments,
        **fields,
    }


def returned(result, tool_call_id="t1", **fields):
    return {"type": "tool.returned", "tool_call_id": tool_call_id, "result": result, **fields}


def ended(**fields):
    return {"type": "call.ended", **fields}


def delivery(*events, call_id="c1", **fields):
    return {"call_id": call_id, "events": list(events), **fields}


def failed_booking(**fields):
    return delivery(caller("Please book Thursday."), called(), returned(FAILURE), **fields)


def vapi_sample(control_url):
    lines = (Path(__file__).parents[1] / "samples" / "vapi.jsonl").read_text().splitlines()
    return [json.loads(line.replace("https://calls.vapi.example", control_url)) for line in lines]


def vapi_message(kind, control_url="https://calls.vapi.ai/c1/control", call_id="c1", **fields):
    return {
        "message": {"type": kind, "call": {"id": call_id, "monitor": {"controlUrl": control_url}}, **fields}
    }
