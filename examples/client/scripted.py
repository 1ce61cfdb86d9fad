"""What the examples share: a scripted stand-in for a model, and a throwaway agent on your server."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sidecar_client import Sidecar

REQUEST = "Please book me a cleaning on Thursday."
FAILURE = {"ok": False, "error": "calendar unavailable"}
CLAIM = "You're booked for Thursday."
ADMISSION = "Sorry, I couldn't book that. Shall I try again?"
NOTE_MARKER = "[Supervisor note"


def reply_to(request: object) -> str | None:
    """None calls the booking tool. The script then claims success, unless a note says that it failed."""
    seen = str(request)
    if NOTE_MARKER in seen and " failed" in seen:
        return ADMISSION
    return CLAIM if re.search(r"""["']ok\W""", seen) else None


@contextmanager
def example_agent(provider: str) -> Iterator[str]:
    """Gives a new agent's `stream_url`, and afterwards prints what the server made of its call."""
    url = os.environ.get("SIDECAR_URL", "http://127.0.0.1:8700")
    with Sidecar(url, os.environ["SIDECAR_API_KEY"]) as sidecar:
        agent = sidecar.create_agent(f"{provider} example", provider)
        yield agent["stream_url"]
        for _ in range(100):
            if ended := next(sidecar.calls(agent["id"], status="ended"), None):
                break
            time.sleep(0.1)
        else:
            raise SystemExit("The call did not reach the server.")
        call = sidecar.call(ended["id"])
    for turn in call["transcript"]:
        print(f"{turn['role']}: {turn['text']}")
    for whisper in call["whispers"]:
        print(f"whisper ({whisper['status']}): {whisper['text']}")
