"""ElevenLabs' REST API and monitor socket."""

from typing import Any, Literal

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.monitoring import MonitorOptions
from adapters.payload import field, identifier, items, text
from adapters.vendor_api import Dial, Exchange, Listing, VendorApi, api_path
from reducer.state import CallState

_CONVERSATIONS = "/v1/convai/conversations"
_STATUSES = ("initiated", "in-progress", "processing", "done", "failed")
_MOST_LIVE_PAGES = 10
_POLICY_VIOLATION = 1008


class ElevenLabsApi(VendorApi[MonitorOptions]):
    default_url = "https://api.elevenlabs.io"

    def headers(self, key: str) -> dict[str, str]:
        return {"xi-api-key": key}

    def past_calls(self, since: float, page: Any) -> Exchange[Listing]:
        # "After" may leave out the second itself.
        return _listing(("done", "failed"), page, call_start_after_unix=str(max(0, int(since) - 1)))

    def past_call(self, call_id: str) -> Exchange[Any]:
        return (yield ApiRequest("GET", api_path(_CONVERSATIONS + "/{}", call_id)))

    def live_calls(self, options: MonitorOptions) -> Exchange[list[str]] | None:
        return _in_progress(options.agent_id) if options.monitor and options.agent_id else None

    def dial(self, call_id: str, key: str, state: CallState, options: MonitorOptions) -> Dial | None:
        if not options.monitor:
            return None
        return Dial(api_path(_CONVERSATIONS + "/{}/monitor", call_id), self.headers(key))

    def after_close(self, code: int | None) -> Literal["ended", "retry", "refused"]:
        return "refused" if code == _POLICY_VIOLATION else super().after_close(code)


def _in_progress(agent_id: str) -> Exchange[list[str]]:
    call_ids, page = [], None
    for _ in range(_MOST_LIVE_PAGES):
        listing = yield from _listing(("in-progress",), page, agent_id=agent_id)
        call_ids += listing.call_ids
        if (page := listing.next_page) is None:
            break
    return call_ids


def _listing(statuses: tuple[str, ...], page: str | None, **filters: str) -> Exchange[Listing]:
    excluded = [status for status in _STATUSES if status not in statuses]
    query: dict[str, str | list[str]] = {**filters, "exclude_statuses": excluded, "page_size": "100"}
    if page:
        query["cursor"] = page
    reply = yield ApiRequest("GET", _CONVERSATIONS, query=query)
    if not isinstance(field(reply, "conversations"), list):
        raise Malformed("ElevenLabs' reply has no list of conversations")
    call_ids = [
        call_id
        for conversation in items(reply, "conversations")
        if (call_id := identifier(conversation, "conversation_id"))
        and text(conversation, "status") not in excluded
    ]
    return Listing(call_ids, (text(reply, "next_cursor") or None) if field(reply, "has_more") else None)
