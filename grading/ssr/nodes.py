"""The two steps of a judgement: `grade` asks the judge, and `map` applies the table."""

from collections.abc import Sequence
from typing import NamedTuple, NotRequired, Protocol, TypedDict

from adapters.payload import storable_text
from grading.ssr.answer import Ballot, JudgeAnswer, LostVote, ballot_of
from grading.ssr.exhibit import Exhibit
from grading.ssr.prompt import VERSION, messages
from grading.ssr.rubric import Rubric
from grading.ssr.table import LABELS, score_of
from inference.dialect import Messages
from inference.models import Answer, ModelFailure
from reducer.judgement import JudgeFailure, Judgement, Verdict, Vote
from reducer.redaction import redact_text

_TOKENS_OVERALL = 1200
_TOKENS_PER_CRITERION = 150
# At zero, several votes would be one vote paid for several times.
_VOTING_TEMPERATURE = 0.7
_LONGEST_REPLY = 40_000


class Judge(Protocol):
    @property
    def model(self) -> str: ...

    async def ask(self, prompt: Messages, max_tokens: int, temperature: float) -> Answer[JudgeAnswer]:
        """Raises `ModelFailure` or `LostVote` for a vote that is lost. Anything else ends the judgement."""


class Case(NamedTuple):
    judge: Judge
    rubric: Rubric
    exhibit: Exhibit
    votes: int = 1


class Cast(NamedTuple):
    """One vote: a ballot, or else the kind and cause of its failure."""

    reply: str
    ballot: Ballot | None = None
    kind: str = ""
    cause: str | None = None


class Progress(TypedDict):
    case: Case
    prompt: NotRequired[tuple[dict[str, str], ...]]
    casts: NotRequired[list[Cast]]
    outcome: NotRequired[Judgement | JudgeFailure]


async def grade(state: Progress) -> Progress:
    """Votes are taken in turn, so that none is paid for once too many have failed."""
    case = state["case"]
    prompt = messages(case.rubric, case.exhibit)
    casts: list[Cast] = []
    while len(casts) < case.votes and 2 * sum(cast.ballot is None for cast in casts) < case.votes:
        casts.append(await _cast(case, prompt))
    return {"case": case, "prompt": prompt, "casts": casts}


async def map_to_score(state: Progress) -> Progress:
    return {**state, "outcome": _outcome(state["case"], state["prompt"], state["casts"])}


async def _cast(case: Case, prompt: Messages) -> Cast:
    names = list(case.rubric.named())
    max_tokens = _TOKENS_OVERALL + _TOKENS_PER_CRITERION * len(names)
    reply = ""
    try:
        answer = await case.judge.ask(prompt, max_tokens, _VOTING_TEMPERATURE if case.votes > 1 else 0.0)
        reply = _fit_to_store(answer.reply)
        return Cast(reply, ballot_of(answer.value, names, case.exhibit.turn_ids))
    except ModelFailure as failure:
        return Cast(_fit_to_store(failure.reply), None, failure.kind, str(failure))
    except LostVote as failure:
        return Cast(reply, None, failure.kind, str(failure))


def _outcome(case: Case, prompt: tuple[dict[str, str], ...], casts: list[Cast]) -> Judgement | JudgeFailure:
    replies = tuple(cast.reply for cast in casts)
    ballots = [cast.ballot for cast in casts if cast.ballot is not None]
    if 2 * len(ballots) <= case.votes:
        lost = [cast for cast in casts if cast.ballot is None]
        tally = f"{len(lost)} of {case.votes} votes failed: " if case.votes > 1 else ""
        return JudgeFailure(
            kind=lost[-1].kind, cause=f"{tally}{lost[-1].cause}", replies=tuple(filter(None, replies))
        )
    overall = _median([ballot[None] for ballot in ballots])
    return Judgement(
        overall=overall,
        criteria={name: _median([ballot[name] for ballot in ballots]) for name in case.rubric.named()},
        score=score_of(overall.label),
        prompt=prompt,
        replies=replies,
        version=VERSION,
        model=case.judge.model,
        votes=tuple(
            Vote(label=cast.ballot[None].label) if cast.ballot else Vote(failure=cast.cause) for cast in casts
        ),
    )


def _median(verdicts: Sequence[Verdict]) -> Verdict:
    """Of two in the middle, the worse: no word lies between them, and a verdict needs its own evidence."""
    return sorted(verdicts, key=lambda verdict: LABELS.index(verdict.label))[(len(verdicts) - 1) // 2]


def _fit_to_store(reply: str) -> str:
    # It is masked before the last cut, or half a card number would remain.
    return redact_text(storable_text(reply[: _LONGEST_REPLY + 1000]))[:_LONGEST_REPLY]
