"""Patterns miss some corrections, and then the agent is right and the kept fact wrong."""

import re

from memory.ledger.cues import corrects
from memory.ledger.words import words
from memory.watchdog.facts import Fact
from memory.watchdog.scene import caller_turns, folded
from reducer.redaction.runs import most_digits
from reducer.state import CallState

_OBJECTION = re.compile(r"\W*(?:no|nope|non|nein|nao)\b")
_RESULT_CHARACTERS = 4000


def may_be_out_of_date(state: CallState, fact: Fact, other_value: str) -> bool:
    """Whether the caller has lately said the other value or put some number right, or a tool has given it."""
    source = state.turns.get(fact.entry.turn_id)
    since = source.place.arrival if source else 0
    other = "".join(words(other_value))
    is_former = fact.former is not None and other == "".join(words(fact.former.value))
    for turn in caller_turns(state):
        if turn.place.arrival < since:
            continue
        said = folded(turn)
        if other in "".join(words(said)) and not (is_former and turn is source):
            return True
        if turn is not source and most_digits(said) and (corrects(said) or _OBJECTION.match(said)):
            return True
    results = (run.result for run in state.recent_runs() if run.outcome == "succeeded")
    return not is_former and any(other_value in str(result)[:_RESULT_CHARACTERS] for result in results)
