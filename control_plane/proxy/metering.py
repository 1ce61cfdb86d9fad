"""What each request to the talking model used, whether it won, lost or was held back."""

import msgspec

from adapters.payload import mapping, number, storable_text, text
from control_plane.proxy.chunks import choices
from control_plane.proxy.upstream import Attempt
from inference.prices import Prices
from inference.tokens import count_tokens, message_tokens
from reducer.usage import TALKER, Usage

_LONGEST_NAME = 200
_MOST_TOKENS = 10**9


def usage_of(attempt: Attempt, prices: Prices, message_estimate: int) -> Usage:
    """The upstream's own count where it gave one. `message_estimate` is ours of the request's messages."""
    completion = attempt.whole.completion()
    model = text(attempt.body, "model") or text(completion, "model") or "unknown"
    sent, written, cached = (
        None
        if (count := number(completion, "usage", *path)) is None
        else int(min(max(count, 0), _MOST_TOKENS))
        for path in (["prompt_tokens"], ["completion_tokens"], ["prompt_tokens_details", "cached_tokens"])
    )
    is_estimated = sent is None or written is None
    if sent is None:
        tools = attempt.body.get("tools")
        sent = message_estimate + (count_tokens(msgspec.json.encode(tools).decode()) if tools else 0)
    if written is None:
        written = sum(message_tokens(mapping(choice, "message")) for choice in choices(completion))
    return Usage(
        role=TALKER,
        model=storable_text(model[:_LONGEST_NAME]),
        input_tokens=sent,
        cached_input_tokens=cached or 0,
        output_tokens=written,
        estimated=is_estimated,
        cost=prices(model, sent, written, cached or 0),
        latency_ms=round(1000 * attempt.seconds, 1),
    )
