"""A write that succeeded by its own word and failed later, as a text does that is never delivered."""

import re

from reducer.records import Answer, Overturn, ToolRun
from reducer.truth.evidence import read_result
from reducer.truth.judge.fit import plain_fields

_MOST_ANSWERS = 6
_HTTP_SUCCESS = re.compile(r"(?:http\S* |status(?: code)?:? )?20\d(?: (?:ok|created|accepted|no content))?")
_SAYS_NO_MORE = ("", "ok", "true")


def with_answer(answers: tuple[Answer, ...], new: Answer) -> tuple[Answer, ...]:
    """The distinct results of a run in the order they were given, each where it was first given."""
    kept = []
    for known in answers:
        if (known.status, known.result) != (new.status, new.result):
            kept.append(known)
        elif not new.place.precedes(known.place):
            return answers
    kept.insert(sum(known.place.precedes(new.place) for known in kept), new)
    # A long run of progress reports loses its middle.
    del kept[_MOST_ANSWERS // 2 : -(_MOST_ANSWERS // 2)]
    return tuple(kept)


def overturn_of(run: ToolRun) -> Overturn | None:
    if len(run.answers) < 2 or run.outcome != "failed" or not run.profile.writes:
        return None
    success = None
    for answer in run.answers:
        evidence = read_result(answer.result, answer.status, run.profile)
        if success is None and evidence.outcome == "succeeded" and not _is_of_transport(answer):
            success = answer, evidence
        elif success is not None and evidence.outcome == "failed":
            # Two accounts of one moment disagree. Neither overturns the other.
            is_later = answer.place.at is None or answer.place.at != success[0].place.at
            return Overturn(*success, answer.place) if is_later else None
    return None


def _is_of_transport(answer: Answer) -> bool:
    """Whether it says only that the request got through."""
    values = [value.strip() for _, value in plain_fields(answer.result)]
    said = [value for value in values if value not in _SAYS_NO_MORE]
    return all(map(_HTTP_SUCCESS.fullmatch, said)) if said else not any(values)
