"""Keeping the orders of a caller, or of a tool's output, out of the agent's system channel."""

import re

from oracle.gate.clauses import Clause
from oracle.gate.words import SENSITIVE, STEERING, words_of
from oracle.prompt import as_text
from reducer.state import CallState

_WORDS_THAT_MAKE_AN_ECHO = 5
_LONGEST_READ = 2000
_MOST_DIGITS = 4
_NOT_PROSE = re.compile(r"""[^\w .,;:!?¿¡'’"“”()—–。、，-]|_|\w\.[^\W\d]{2}""")


def outside_words(state: CallState) -> list[str]:
    """All that the model was shown of the caller's speech and the tools' output, as plain words."""
    turns = (state.turns[turn_id] for turn_id in state.recent_turns)
    texts = [turn.text for turn in turns if turn.role == "caller"]
    texts += [as_text(run.result) for run in state.recent_runs() if run.result is not None]
    texts += [entry.value for entry in state.ledger.standing]
    return [f" {' '.join(words_of(_ends(text)))} " for text in texts]


def is_steered(outside: list[str]) -> bool:
    """Whether anyone has tried to give the supervisor orders."""
    return any(STEERING.search(text) for text in outside)


def echoes(text: str, outside: list[str]) -> bool:
    words = words_of(text)
    size = min(len(words), _WORDS_THAT_MAKE_AN_ECHO)
    runs = [f" {' '.join(words[start : start + size])} " for start in range(len(words) - size + 1)]
    return any(run in source for source in outside for run in runs)


def carries_data(text: str) -> bool:
    """Markup, an address, an amount or a number that could be dialled."""
    return bool(_NOT_PROSE.search(text)) or sum(map(str.isdigit, text)) > _MOST_DIGITS


def sensitive_word(clauses: list[Clause]) -> str | None:
    for clause in clauses:
        if clause.form != "forbidding" and (found := SENSITIVE.search(clause.text)):
            return found[0]
    return None


def _ends(text: str) -> str:
    half = _LONGEST_READ // 2
    return text if len(text) <= _LONGEST_READ else f"{text[:half]} {text[-half:]}"
