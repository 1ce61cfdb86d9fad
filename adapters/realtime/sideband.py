"""OpenAI's second socket to a SIP or WebRTC call, which we dial unless the operator tees the call."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlencode

from msgspec import Meta

from adapters.base import Message
from adapters.model_socket import remembered
from adapters.payload import identifier, mapping
from adapters.vendor_api import ApiOptions, Dial, VendorApi
from reducer.config import Sight
from reducer.events import Event, SightLearned, ToolCalled, ToolReturned
from reducer.state import CallState

TEED = "teed"

_JOINED = "joined"
_LATE = "joined_late"
_SHOWS_RESULTS = "shows_results"


class OpenAIOptions(ApiOptions, frozen=True, kw_only=True):
    sideband: bool = True
    # How many old items, once distilled, are worth the loss of the prompt cache that replacing them causes.
    replace_old_items: Annotated[int, Meta(ge=2, le=100)] | None = None


class OpenAIApi(VendorApi[OpenAIOptions]):
    default_url = "https://api.openai.com"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def dial(self, call_id: str, key: str, state: CallState, options: OpenAIOptions) -> Dial | None:
        if TEED in state.cursor or not options.sideband:
            return None
        return Dial(f"/v1/realtime?{urlencode({'call_id': call_id})}", self.headers(key))


def sight(message: Message, events: Sequence[Event], state: CallState) -> list[Event]:
    """Nobody has verified that a sideband is shown the other socket's tool results, or what it missed.

    So sight is partial from the first tool call until a result has come, and for good if we joined late.
    """
    if _SHOWS_RESULTS in state.cursor:
        return []
    if any(isinstance(event, ToolReturned) for event in events):
        restored = [SightLearned(sight=Sight())] if state.learned_sight and _LATE not in state.cursor else []
        return [*remembered(state, _SHOWS_RESULTS, True), *restored]
    if message.channel != "dialled" or state.learned_sight:
        return []
    news: list[Event] = []
    is_partial = any(isinstance(event, ToolCalled) for event in events)
    if _JOINED not in state.cursor and "previous_item_id" in mapping(message.body):
        news += remembered(state, _JOINED, True)
        before = identifier(message.body, "previous_item_id")
        if not (before is None or before in state.whispers):
            news += remembered(state, _LATE, True)
            is_partial = True
    return [*news, SightLearned(sight=Sight(partial=True))] if is_partial else news
