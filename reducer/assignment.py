"""What a call was dealt as it began. It is fixed from then on."""

from typing import Literal

from msgspec import Struct

Arm = Literal["supervised", "holdout", "observed"]


class Assignment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`holdout_share` is the chance that the call had of being held out. An `observed` call had no draw.

    A call with a `trial_id` is that trial's canary or else one of its controls.
    """

    arm: Arm = "supervised"
    holdout_share: float = 0.0
    directive_version: int | None = None
    directive: str | None = None
    trial_id: str | None = None
    is_canary: bool = False
    is_test: bool = False
