"""What wakes the oracle: each finished turn of the caller's and each tool result, counted once."""

import re
from typing import NamedTuple

from reducer.decisions import Decision
from reducer.records import Turn
from reducer.state import CallState

_WORD = re.compile(r"\w+")
_LONGEST_COMPARED = 1000


class Cue(NamedTuple):
    """`keys` name it in the log: a turn has one for each route by which it was reported."""

    keys: tuple[str, ...]
    arrival: int
    is_turn: bool = False
    writes: bool = False


def unanswered(state: CallState) -> list[Cue]:
    """The cues that have had no run, oldest first."""
    answered = set(state.oracle.answered)
    return [cue for cue in _recent(state) if answered.isdisjoint(cue.keys)]


def new_keys(state: CallState) -> tuple[str, ...]:
    """What a run on this Σ answers. Late copies count, or each would be a cue once its original is gone."""
    answered = set(state.oracle.answered)
    return tuple(key for cue in _recent(state) for key in cue.keys if key not in answered)


def advice_stands(state: CallState, decision: Decision) -> bool:
    """Advice outlasts one more turn, because a platform that pulls notes asks only after that turn."""
    whisper = state.whispers.get(state.subjects.get(decision.subject, ""))
    later = [cue for cue in _recent(state) if whisper is not None and cue.arrival > whisper.arrival]
    return sum(cue.is_turn for cue in later) <= 1 and not any(cue.writes for cue in later)


def _recent(state: CallState) -> list[Cue]:
    cues = _turns(state)
    for run in state.recent_runs():
        if run.returned is not None:
            key = f"{'pending' if run.outcome == 'pending' else 'result'}:{run.id}"
            cues.append(Cue((key,), run.returned.arrival, writes=run.profile.writes))
    return sorted(cues, key=lambda cue: cue.arrival)


def _turns(state: CallState) -> list[Cue]:
    """A platform may report a turn live and again in its history, joined to others or worded anew."""
    # What a run has taken for a turn or a copy stays so, or pairs would shift as the window moves.
    answered = set(state.oracle.answered)
    cues: dict[str, Cue] = {}
    unpaired: list[Turn] = []
    previous: Turn | None = None
    for turn_id in state.recent_turns:
        turn = state.turns[turn_id]
        if turn.role != "caller" or not turn.final or not turn.text.strip():
            continue
        own, copy = f"turn:{turn.id}", f"copy:{turn.id}"
        others = [other for other in unpaired if other.on_record != turn.on_record]
        others = others if turn.on_record else [other for other in others if other is previous]
        previous = turn
        if own not in answered and (originals := [other.id for other in _originals(turn, others)]):
            first = cues[originals[0]]
            cues[originals[0]] = first._replace(keys=(*first.keys, copy))
            unpaired = [other for other in unpaired if other.id not in originals]
        elif copy not in answered:
            cues[turn.id] = Cue((own,), turn.place.arrival, is_turn=True)
            unpaired.append(turn)
    return list(cues.values())


def _originals(turn: Turn, others: list[Turn]) -> list[Turn]:
    if not others:
        return []
    words = _words(turn)
    alike = [other for other in others if _alike(words, _words(other))]
    # The history trails the live stream, so its turn is a copy even if the words differ.
    return alike or (others[:1] if turn.on_record else [])


def _words(turn: Turn) -> set[str]:
    return set(_WORD.findall(turn.text[:_LONGEST_COMPARED].casefold()))


def _alike(first: set[str], second: set[str]) -> bool:
    return 3 * len(first & second) >= 2 * min(len(first), len(second))
