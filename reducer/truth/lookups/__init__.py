"""What the agent read back, against what its lookups returned."""

from collections.abc import Sequence

from reducer.findings import Finding
from reducer.records import Moment, Turn
from reducer.truth.lookups.entries import invented_entry, unfounded_no_record
from reducer.truth.lookups.prices import wrong_price
from reducer.truth.lookups.scene import scene_at
from reducer.truth.lookups.slots import wrong_availability


def check_read_back(moments: Sequence[Moment], index: int) -> list[Finding]:
    """Plain contradictions in the agent's turn at `index`. Cheap enough to call for every agent turn."""
    turn = moments[index]
    if (
        not isinstance(turn, Turn)
        or turn.role != "agent"
        or (scene := scene_at(moments, index, turn)) is None
    ):
        return []
    checks = (invented_entry, unfounded_no_record, wrong_price, wrong_availability)
    return [finding for check in checks if (finding := check(scene))]
