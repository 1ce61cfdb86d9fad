"""The shape of the judge's answer, and the checks that make it a ballot. Nothing is repaired or guessed."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from oracle.answer import fit_to_store
from reducer.judgement import Label, Verdict

_LONGEST_REASON = 400

# One verdict for each criterion by its name, and the overall one under None.
Ballot = dict[str | None, Verdict]


def _in_lower_case(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


Word = Annotated[Label, BeforeValidator(_in_lower_case)]


# The word comes last in both, so that the model has given its evidence before it chooses.
class OverallAnswer(BaseModel):
    turns: list[int]
    reason: str
    label: Word


class CriterionAnswer(BaseModel):
    criterion: int = Field(description="The criterion's number")
    turns: list[int]
    reason: str
    label: Word


class JudgeAnswer(BaseModel):
    criteria: list[CriterionAnswer] = []
    overall: OverallAnswer


class LostVote(Exception):
    """A vote that cannot be counted, though the model itself did not fail."""

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind


def ballot_of(answer: JudgeAnswer, names: Sequence[str], turn_ids: Mapping[int, str]) -> Ballot:
    """Raises `LostVote`. A verdict on a criterion that nobody set is left out."""
    ballot: Ballot = {None: _verdict(answer.overall, "the overall verdict", turn_ids)}
    for number, name in enumerate(names, 1):
        given = [each for each in answer.criteria if each.criterion == number]
        if not given:
            raise LostVote("missing_criterion", f"the reply has no verdict on criterion {number}")
        if len({each.label for each in given}) > 1:
            raise LostVote("garbage", f"the reply gives criterion {number} more than one label")
        ballot[name] = _verdict(given[0], f"the verdict on criterion {number}", turn_ids)
    return ballot


def _verdict(answer: OverallAnswer | CriterionAnswer, subject: str, turn_ids: Mapping[int, str]) -> Verdict:
    if not answer.turns:
        raise LostVote("bad_citation", f"{subject} cites no turn")
    if unknown := [number for number in answer.turns if number not in turn_ids]:
        raise LostVote("bad_citation", f"{subject} cites turn {unknown[0]!s:.9}, which is not in the record")
    return Verdict(
        label=answer.label,
        turn_ids=tuple(turn_ids[number] for number in sorted(set(answer.turns))),
        reason=fit_to_store(answer.reason, _LONGEST_REASON),
    )
