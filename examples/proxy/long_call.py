"""What the proxy's examples share: a long call so far, and a throwaway agent on your server.

Set SIDECAR_API_KEY, UPSTREAM_BASE_URL and UPSTREAM_MODEL, and where needed SIDECAR_URL and UPSTREAM_API_KEY.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

import httpx

MODEL = os.environ["UPSTREAM_MODEL"]
INSTRUCTIONS = "You are the receptionist of a dental clinic. Answer in one sentence."
QUESTION = "Before you book it, which medicine did I say I can't take?"


class Call(NamedTuple):
    llm_url: str
    id: str


def earlier_messages() -> list[dict[str, str]]:
    """An allergy in the first turn, and then far more talk than the memory's cap allows."""
    exchanges = [("I'm allergic to penicillin.", "Thank you, I've noted that.")]
    exchanges += [
        (f"Is the car park open on day {day} of the month?", f"Yes, on day {day} it opens at eight.")
        for day in range(1, 32)
    ]
    return [
        {"role": role, "content": words}
        for exchange in exchanges
        for role, words in zip(("user", "assistant"), exchange, strict=True)
    ]


@contextmanager
def proxied_call(provider: str) -> Iterator[Call]:
    definition = {
        "name": f"{provider} proxy example",
        "provider": provider,
        "upstream": {
            "base_url": os.environ["UPSTREAM_BASE_URL"],
            "api_key": os.environ.get("UPSTREAM_API_KEY"),
        },
        "memory": {"max_tokens": 300},
    }
    with httpx.Client(
        base_url=os.environ.get("SIDECAR_URL", "http://127.0.0.1:8700"),
        headers={"Authorization": f"Bearer {os.environ['SIDECAR_API_KEY']}"},
    ) as api:
        created = api.post("/v1/agents", json=definition)
        if created.is_error:
            raise SystemExit(created.json()["detail"])
        call = Call(created.json()["llm_url"], f"example-{uuid4().hex[:8]}")
        yield call
        # Requests to a model never say that the caller has hung up.
        api.post(f"{call.llm_url}/end", params={"call_id": call.id}).raise_for_status()
