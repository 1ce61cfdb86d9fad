"""Bland's REST API, for past calls."""

from datetime import UTC, datetime
from typing import Any

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.bland.record import call_id_of
from adapters.payload import field, iso_time, number
from adapters.vendor_api import ApiOptions, Exchange, Listing, VendorApi, api_path

_PAGE_SIZE = 100
_DAY = 86_400


class BlandOptions(ApiOptions, frozen=True, kw_only=True):
    """Bland may not sign its live events. `unsigned_live_events` admits them by the URL alone."""

    unsigned_live_events: bool = False


class BlandApi(VendorApi[BlandOptions]):
    default_url = "https://api.bland.ai"

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": key}

    def past_calls(self, since: float, page: Any) -> Exchange[Listing]:
        """Oldest first, so that a new call shifts no page. `start_date` has no zone, so it is a day early."""
        first = page or 0
        reply = yield ApiRequest(
            "GET",
            "/v1/calls",
            query={
                "start_date": datetime.fromtimestamp(max(0, since - _DAY), UTC).date().isoformat(),
                "ascending": "true",
                "from": str(first),
                "limit": str(_PAGE_SIZE),
            },
        )
        calls = field(reply, "calls")
        if not isinstance(calls, list):
            raise Malformed('the list of calls has no "calls"')
        wanted = [call for call in calls if _is_wanted(call, since)]
        total = number(reply, "total_count")
        has_more = len(calls) >= _PAGE_SIZE if total is None else bool(calls) and first + len(calls) < total
        return Listing(list(filter(None, map(call_id_of, wanted))), first + len(calls) if has_more else None)

    def past_call(self, call_id: str) -> Exchange[Any]:
        return (yield ApiRequest("GET", api_path("/v1/calls/{}", call_id)))


def _is_wanted(call: Any, since: float) -> bool:
    created = iso_time(call, "created_at")
    return field(call, "completed") is not False and (created is None or created >= since)
