"""An evaluation's trials, gathered by the question that they asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from console.memory.messages import Words, speaker_of, words_of
from memory.evaluation.arms import Arm
from memory.evaluation.cases import Case, Probe
from memory.evaluation.comparison import Report, Trial
from memory.evaluation.judging import Verdict, turns_of_fact
from memory.evaluation.pieces import unpacked

# Of a long prompt, only the two ends are shown, and the messages that hold the fact.
_SHOWN_AT_EACH_END = 100


@dataclass(frozen=True)
class Outcome:
    """One arm's trial of a question."""

    trial: Trial

    @property
    def remembered(self) -> int:
        return sum(verdict.remembers is True for verdict in self.trial.verdicts)

    @property
    def judged(self) -> int:
        return sum(verdict.remembers is not None for verdict in self.trial.verdicts)

    @property
    def is_miss(self) -> bool:
        return not self.trial.present or self.remembered < self.judged

    @property
    def verdicts(self) -> list[tuple[Verdict, int]]:
        """Each distinct answer with its verdict, and how often it was given, commonest first."""
        verdicts = self.trial.verdicts
        return sorted(((each, verdicts.count(each)) for each in dict.fromkeys(verdicts)), key=lambda p: -p[1])


@dataclass(frozen=True)
class Question:
    number: int
    outcomes: dict[Arm, Outcome]

    @property
    def asked(self) -> Trial:
        return next(iter(self.outcomes.values())).trial


@dataclass(frozen=True)
class SentMessage:
    """`turn` is None for a message that memory wrote or cut. `passed_over` are those unshown before it."""

    speaker: str
    turn: int | None
    words: Words
    passed_over: int


@dataclass(frozen=True)
class Evidence:
    """`turns` are the caller's that hold the fact or that a judge cited, by number."""

    probe: Probe
    fact_turns: list[int]
    turns: dict[int, Words]
    sent: dict[Arm, list[SentMessage]]


def questions_of(report: Report) -> list[Question]:
    """A question's trials stand together, one for each arm."""
    questions: list[Question] = []
    for trial in report.trials:
        if not questions or trial.arm in questions[-1].outcomes or _key(questions[-1].asked) != _key(trial):
            questions.append(Question(len(questions) + 1, {}))
        questions[-1].outcomes[trial.arm] = Outcome(trial)
    return questions


def evidence_of(report: Report, question: Question) -> Evidence | None:
    """None for a report of an earlier release, which holds no calls."""
    asked = question.asked
    if asked.case is None or asked.probe is None:
        return None
    case = report.cases[asked.case]
    probe = case.probes[asked.probe]
    trials = [outcome.trial for outcome in question.outcomes.values()]
    fact_turns = turns_of_fact(case, probe)
    wanted = {*fact_turns, *(verdict.turn for trial in trials for verdict in trial.verdicts)}
    spoken = enumerate((each for each in case.messages if each.get("role") == "user"), 1)
    return Evidence(
        probe,
        fact_turns,
        {number: words_of(message) for number, message in spoken if number in wanted},
        {trial.arm: _sent(case, probe, trial) for trial in trials},
    )


def marked(text: str, keys: Sequence[str]) -> list[tuple[str, bool]]:
    """The text in pieces, with whether each is one of the keys."""
    pattern = "|".join(re.escape(key) for key in keys if key)
    pieces = re.split(f"({pattern})", text, flags=re.IGNORECASE) if pattern else [text]
    return [(piece, bool(place % 2)) for place, piece in enumerate(pieces) if piece]


def _key(trial: Trial) -> tuple[object, ...]:
    return trial.call, trial.question, trial.kind, trial.case, trial.probe


def _sent(case: Case, probe: Probe, trial: Trial) -> list[SentMessage]:
    turns = list(accumulate(int(each.get("role") == "user") for each in case.messages))
    messages = list(unpacked(trial.sent or [], case.messages))
    shown, next_at = [], 0
    for at, (place, message) in enumerate(messages):
        is_near_an_end = not _SHOWN_AT_EACH_END <= at < len(messages) - _SHOWN_AT_EACH_END
        if is_near_an_end or (place is not None and place in (probe.planted_at, probe.corrected_at)):
            speaker = "Put together by memory" if place is None else speaker_of(message)
            turn = None if place is None else turns[place]
            shown.append(SentMessage(speaker, turn, words_of(message), at - next_at))
            next_at = at + 1
    return shown
