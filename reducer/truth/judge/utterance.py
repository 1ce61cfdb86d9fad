"""One stretch of the agent's speech, put together from the fragments that a recogniser cut it into."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from reducer.records import Moment, Turn
from reducer.truth.claims import Reading, read_speech

_MOST_FRAGMENTS = 6
_LONGEST_FRAGMENT = 400


class Utterance(Struct, frozen=True):
    """`reading` holds only the claims and promises whose verb falls in the judged turn."""

    text: str
    reading: Reading


def utterance_at(moments: Sequence[Moment], index: int, turn: Turn) -> Utterance:
    before: list[Turn] = []
    for moment in reversed(moments[max(0, index - _MOST_FRAGMENTS) : index]):
        if not (isinstance(moment, Turn) and runs_on(moment, before[0] if before else turn)):
            break
        before.insert(0, moment)
    after: list[Turn] = []
    for moment in moments[index + 1 : index + 1 + _MOST_FRAGMENTS]:
        if not (isinstance(moment, Turn) and runs_on(after[-1] if after else turn, moment)):
            break
        after.append(moment)
    if not before and not after:
        return Utterance(turn.text, turn.reading)
    lead = "".join(f"{_open(each)[-_LONGEST_FRAGMENT:]} " for each in before)
    own = _open(turn) if after else turn.text
    rest = [_open(each) for each in after[:-1]] + [each.text for each in after[-1:]]
    text = " ".join([lead + own, *(each[:_LONGEST_FRAGMENT] for each in rest)])
    whole = read_speech(text)
    span = range(len(lead), len(lead) + len(own) + 1)
    claims = tuple(claim for claim in whole.claims if claim.at in span)
    promises = tuple(promise for promise in whole.promises if promise.at in span)
    return Utterance(text, replace(whole, claims=claims, promises=promises))


def runs_on(first: Turn, second: Turn) -> bool:
    if first.role != "agent" or second.role != "agent" or not first.reading.open_ended:
        return False
    # A partial and the fuller text that replaces it are one fragment, not two.
    return not second.text.startswith(first.text.rstrip("."))


def _open(turn: Turn) -> str:
    return turn.text.rstrip(". ")
