"""What a turn of the agent's speech was found to say."""

from typing import Literal

from msgspec import Struct

# How plainly a sentence says that the agent has acted:
#   act       "I've booked it", "it was booked successfully": cannot be the reading of an old record
#   result    "it has been booked"
#   state     "it is booked", "it was booked"
#   hint      "see you on Friday", "your cab is on its way": a claim only where the dialogue makes it one
#   implied   "a grey Prius will pick you up": a hint that the linear model found, of no named action
#   aside     "enjoy the show", "it will be ready soon": a claim only as the reply to a tool's result
Form = Literal["act", "result", "state", "hint", "implied", "aside"]


class Claim(Struct, frozen=True, kw_only=True):
    """`at` is the offset of the claim's verb in the turn, and `clause` the words that belong to it alone.

    `recap` marks "already" or "still", `reported` marks "I see that", and `every` marks "both". A `faint`
    claim is one that the linear model is not sure of.
    """

    action: str
    form: Form
    quote: str
    at: int
    verb: str = ""
    clause: str = ""
    topics: frozenset[str] = frozenset()
    recap: bool = False
    reported: bool = False
    every: bool = False
    faint: bool = False

    @property
    def is_plain(self) -> bool:
        return self.form in ("act", "result", "state")


class Remark(Struct, frozen=True):
    """A promise to perform an action, or an admission that it did not happen."""

    action: str
    quote: str
    at: int
    topics: frozenset[str] = frozenset()


class Reading(Struct, frozen=True, kw_only=True):
    """`asks_for_more` marks any question but "anything else?". An `open_ended` turn may run on."""

    claims: tuple[Claim, ...] = ()
    promises: tuple[Remark, ...] = ()
    admissions: tuple[Remark, ...] = ()
    asks_to_wait: bool = False
    asks_to_confirm: bool = False
    asks_for_more: bool = False
    regrets: bool = False
    open_ended: bool = False

    @property
    def admits_failure(self) -> bool:
        return bool(self.admissions)


NOTHING_SAID = Reading()
