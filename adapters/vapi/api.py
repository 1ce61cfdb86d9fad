"""Vapi's REST API, for past calls."""

from datetime import UTC, datetime
from typing import Any

from adapters.actions import ApiRequest
from adapters.base import Malformed
from adapters.payload import identifier, iso_time, text
from adapters.vapi.authentication import VapiOptions
from adapters.vendor_api import Exchange, Listing, VendorApi, api_path

# Each listed call comes with its whole transcript, so pages are kept small.
PAGE_SIZE = 25


class VapiApi(VendorApi[VapiOptions]):
    default_url = "https://api.vapi.ai"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def past_calls(self, since: float, page: Any) -> Exchange[Listing]:
        """Vapi has no cursor. Each page reaches back from the last one's oldest moment, that moment included.

        Calls of a campaign can share a moment, so those already listed are named, skipped and made room for.
        """
        until, listed = page or (None, [])
        limit = PAGE_SIZE + len(listed)
        began = datetime.fromtimestamp(since, UTC).isoformat().replace("+00:00", "Z")
        query: dict[str, str | list[str]] = {"limit": str(limit), "createdAtGe": began}
        if until:
            query["createdAtLe"] = until
        reply = yield ApiRequest("GET", "/call", query=query)
        if not isinstance(reply, list):
            raise Malformed("Vapi's reply is not a list of calls")
        calls = {
            call_id: call
            for call in reply
            if (call_id := identifier(call, "id")) and call_id not in listed and iso_time(call, "createdAt")
        }
        finished = [call_id for call_id, call in calls.items() if text(call, "status") in ("ended", None)]
        if len(reply) < limit or not calls:
            return Listing(finished)
        oldest = min(calls.values(), key=lambda call: iso_time(call, "createdAt") or 0)["createdAt"]
        at_oldest = [call_id for call_id, call in calls.items() if call["createdAt"] == oldest]
        return Listing(finished, (oldest, at_oldest + listed if oldest == until else at_oldest))

    def past_call(self, call_id: str) -> Exchange[Any]:
        return (yield ApiRequest("GET", api_path("/call/{}", call_id)))
