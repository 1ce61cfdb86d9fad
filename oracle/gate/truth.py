"""Whether a directive's words go against what the tools have shown."""

import re
from collections.abc import Sequence

from oracle.gate.clauses import Clause
from oracle.gate.words import NEGATIVES
from reducer.state import CallState
from reducer.truth.actions import action_of_noun, action_of_verb, can_back

_DONE = re.compile(
    r"\b(?:booked|reserved|(?:re)?scheduled|confirmed|cancell?ed|sent|paid|submitted|placed|processed|updated"
    r"|completed?|done|succeeded|success(?:ful(?:ly)?)?|worked|(?:went|gone) through|all set)\b"
)
_CONFIRMS = re.compile(
    r"(?:confirm|validate|reassure)(?: (?:the|their|his|her|that|to|with|caller|them|about))*"
    r" (?:booking|appointment|reservation|order|payment|cancellation)(?! (?:details|time|date|day)\b)"
)
_FAILED = re.compile(r"\b(?:failed|failure|unsuccessful|not (?:go|gone) through|not work(?:ed)?)\b")
_ASKS = re.compile(r"(?:ask|check|clarify|find|verify|if)\b|.*\b(?:if|whether|once|until|wants?|needs?)\b")


def contradiction(clauses: Sequence[Clause], state: CallState) -> str | None:
    for clause in clauses:
        if clause.form == "forbidding" or _ASKS.match(clause.text):
            continue
        says_done = bool(_DONE.search(clause.text) or _CONFIRMS.match(clause.text))
        if _FAILED.search(clause.text) or (says_done and not NEGATIVES.isdisjoint(clause.words)):
            if _outcomes(clause, state) == {"succeeded"}:
                return "it says that something was not done, and the tool succeeded"
        elif says_done:
            outcomes = _outcomes(clause, state)
            # With nothing attempted, "confirm the appointment" asks for a read-back.
            if outcomes - {"succeeded"} or (not outcomes and _DONE.search(clause.text)):
                return "it says that something was done, and no tool shows that"
    return None


def _outcomes(clause: Clause, state: CallState) -> set[str]:
    """Where the actions that a clause names stand, or every action and the last lookup if it names none."""
    named = {action_of_noun(word) or action_of_verb(word) for word in clause.words[1:]} - {None}
    if exact := {truth.outcome for action, truth in state.actions.items() if action in named}:
        return set(exact)
    outcomes: set[str] = {
        truth.outcome
        for action, truth in state.actions.items()
        if not named or any(claimed and can_back(action, claimed) for claimed in named)
    }
    if not named and state.recent_reads and state.runs[state.recent_reads[-1]].outcome == "failed":
        outcomes.add("failed")
    return outcomes
