"""Putting what callers and tools said into a supervisor's prompt, as data of bounded size."""

import json
from collections.abc import Sequence
from typing import Any


def as_json(value: Any) -> str:
    # Some servers read a chat template's own marks, such as <|im_start|> or [INST], out of a message's text.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").replace("[INST]", "(INST)").replace("[/INST]", "(/INST)")


def cut(text: str, longest: int) -> str:
    """Keep both ends: a caller's point often comes last."""
    return text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 2 :]}"


def last_that_fit(items: Sequence[Any], room: int) -> list[Any]:
    """`room` is in characters of JSON."""
    kept = []
    for item in reversed(items):
        room -= len(as_json(item)) + 1
        if room < 0:
            break
        kept.append(item)
    return kept[::-1]
