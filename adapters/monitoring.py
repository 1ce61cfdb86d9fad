"""What platforms share that have a monitor socket beside a record of the whole call."""

from typing import Annotated

from msgspec import Meta

from adapters.vendor_api import ApiOptions
from reducer.events import Event, SpeechWithdrawn
from reducer.state import CallState


class MonitorOptions(ApiOptions, frozen=True, kw_only=True):
    """`monitor` dials each live call. With the vendor's `agent_id`, that agent's calls are found by polling.

    Polling is never account-wide, for it would whisper into the calls of other agents.
    """

    monitor: bool = False
    agent_id: Annotated[str, Meta(min_length=1, max_length=256)] | None = None


def give_way_to_record(state: CallState) -> list[Event]:
    """A record repeats what a socket reported, under no common id and not always in the same words."""
    return [
        SpeechWithdrawn(turn_id=turn_id)
        for turn_id in sorted(state.turns)
        if not state.turns[turn_id].on_record
    ]
