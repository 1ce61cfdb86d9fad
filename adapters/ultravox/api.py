"""Ultravox's REST API: past calls, and the message list, which alone shows an HTTP tool's result."""

from datetime import UTC, datetime
from typing import Any, Literal
from urllib.parse import parse_qsl

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.payload import field, identifier, text
from adapters.ultravox.cursors import speech_is_listed
from adapters.vendor_api import ApiOptions, Exchange, Listing, VendorApi, api_path
from reducer.state import CallState

API_URL = "https://api.ultravox.ai"

_PAGE_SIZE = "100"
_MOST_PAGES = 200


class UltravoxOptions(ApiOptions, frozen=True, kw_only=True):
    """`whisper_by` applies to a call that has a socket. Any other is whispered to by REST."""

    poll_messages: bool = True
    whisper_by: Literal["socket", "rest"] = "socket"


class UltravoxApi(VendorApi[UltravoxOptions]):
    default_url = API_URL

    def headers(self, key: str) -> dict[str, str]:
        return {"X-API-Key": key}

    def past_calls(self, since: float, page: Any) -> Exchange[Listing]:
        start = datetime.fromtimestamp(since, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
        calls, cursor = yield from _page("/api/calls", {"fromDate": start}, page)
        finished = [call for call in calls if text(call, "joined") and text(call, "ended")]
        return Listing([call_id for call in finished if (call_id := identifier(call, "callId"))], cursor)

    def past_call(self, call_id: str) -> Exchange[Any]:
        # In this order, a call that shows as ended comes with all of its messages.
        call = yield ApiRequest("GET", api_path("/api/calls/{}", call_id))
        return {"call": call, "messages": (yield from _messages(call_id))}

    def poll(self, call_id: str, state: CallState, options: UltravoxOptions) -> Exchange[Any] | None:
        if not options.poll_messages:
            return None
        if speech_is_listed(state):
            return self.past_call(call_id)
        return None if state.config.tools_report else _beside_socket(call_id, state)


def _beside_socket(call_id: str, state: CallState) -> Exchange[Any]:
    """`heard` makes an unchanged list count as news once the socket has moved on, so it is placed again."""
    latest = state.latest_turn("agent")
    heard = [len(state.turns), len(latest.text) if latest else 0]
    return {"call": {"callId": call_id}, "messages": (yield from _messages(call_id)), "heard": heard}


def _messages(call_id: str) -> Exchange[list[Any]]:
    path = api_path("/api/calls/{}/messages", call_id)
    messages: list[Any] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        # Without this mode, a call in stages gives only its last.
        results, cursor = yield from _page(path, {"mode": "in_call"}, cursor)
        messages += results
        if cursor is None:
            return messages
    raise Malformed(f"the call has more than {_MOST_PAGES} pages of messages")


def _page(path: str, query: dict[str, str], cursor: str | None) -> Exchange[tuple[list[Any], str | None]]:
    """Only the cursor is taken from `next`, so the key never goes to an address that a reply names."""
    paging = {"cursor": cursor} if cursor else {}
    reply = yield ApiRequest("GET", path, query={**query, "pageSize": _PAGE_SIZE, **paging})
    results = field(reply, "results")
    if not isinstance(results, list):
        raise Malformed(f'the reply to {path} has no "results"')
    following = text(reply, "next")
    cursor = dict(parse_qsl(following.partition("?")[2])).get("cursor") if following else None
    if following and cursor is None:
        raise Malformed(f"the reply to {path} names a next page without a cursor")
    return results, cursor
