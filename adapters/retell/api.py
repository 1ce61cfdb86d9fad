"""Retell's REST API and monitor socket."""

from typing import Any, Literal

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.monitoring import MonitorOptions
from adapters.payload import field, identifier, items, text
from adapters.vendor_api import Dial, Exchange, Listing, VendorApi, api_path
from reducer.state import CallState

_PAGE_SIZE = 100
_MOST_LIVE = 1000
_NOT_LIVE_YET = 4004


class RetellApi(VendorApi[MonitorOptions]):
    default_url = "https://api.retellai.com"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def past_calls(self, since: float, page: Any) -> Exchange[Listing]:
        began = {"type": "number", "op": "ge", "value": int(since * 1000)}
        criteria = {"call_status": _status_in("ended", "error"), "start_timestamp": began}
        body = {"filter_criteria": criteria, "sort_order": "ascending", "limit": _PAGE_SIZE}
        reply = yield ApiRequest("POST", "/v3/list-calls", body | ({"pagination_key": page} if page else {}))
        next_page = text(reply, "pagination_key") if field(reply, "has_more") else None
        return Listing(_call_ids(reply), next_page or None)

    def past_call(self, call_id: str) -> Exchange[Any]:
        return (yield ApiRequest("GET", api_path("/v2/get-call/{}", call_id)))

    def live_calls(self, options: MonitorOptions) -> Exchange[list[str]] | None:
        return _ongoing(options.agent_id) if options.monitor and options.agent_id else None

    def dial(self, call_id: str, key: str, state: CallState, options: MonitorOptions) -> Dial | None:
        if not options.monitor:
            return None
        return Dial(api_path("/v2/monitor-call/{}", call_id), protocols=("bearer", key))

    def after_close(self, code: int | None) -> Literal["ended", "retry", "refused"]:
        if code is not None and 4000 <= code < 5000 and code != _NOT_LIVE_YET:
            return "refused"
        return super().after_close(code)


def _ongoing(agent_id: str) -> Exchange[list[str]]:
    criteria = {"call_status": _status_in("ongoing"), "agent": [{"agent_id": agent_id}]}
    body = {"filter_criteria": criteria, "limit": _MOST_LIVE}
    return _call_ids((yield ApiRequest("POST", "/v3/list-calls", body)))


def _status_in(*statuses: str) -> dict[str, Any]:
    return {"type": "enum", "op": "in", "value": list(statuses)}


def _call_ids(reply: Any) -> list[str]:
    if not isinstance(field(reply, "items"), list):
        raise Malformed("Retell's list of calls has no items")
    return [call_id for call in items(reply, "items") if (call_id := identifier(call, "call_id"))]
