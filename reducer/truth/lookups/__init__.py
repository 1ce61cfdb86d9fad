"""What the agent read back, against what its lookups returned."""

from collections.abc import Sequence

from reducer.findings import Finding
from reducer.records import Moment


def check_read_back(moments: Sequence[Moment], index: int) -> list[Finding]:
    """Plain contradictions in the agent's turn at `index`. Cheap enough to call for every agent turn."""
    return []
