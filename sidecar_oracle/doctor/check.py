"""One line of the doctor's report."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    """A `note` may be as the operator means it. Only what is `wrong` fails the command."""

    verdict: Literal["ok", "note", "wrong"]
    finding: str
    cure: str = ""
