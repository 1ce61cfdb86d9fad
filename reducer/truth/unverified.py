"""Bookings and sends that were attempted or promised, and that no result had verified when the call ended."""

from collections.abc import Sequence

from reducer.findings import Finding
from reducer.records import Called, Moment, Returned, ToolRun, Turn
from reducer.truth.actions import VERBS
from reducer.truth.claims import Claim, Remark
from reducer.truth.claims.topics import differ
from reducer.truth.judge.fit import result_fields, topics_of_run
from reducer.truth.judge.matching import is_repeat
from reducer.truth.judge.messages import is_beyond, is_for_staff
from reducer.truth.judge.requests import intent_of
from reducer.truth.judge.rulings import describe

_KINDS = {"book": "unverified_booking", "send": "unverified_send"}
_MOST_OPEN = 16
_VERIFIED = frozenset({"confirmed", "booked", "scheduled", "sent", "delivered", "completed"})


def unverified(
    moments: Sequence[Moment], undertakings: Sequence[tuple[int, Turn, Claim | Remark]]
) -> list[Finding]:
    """`undertakings` are the agent's promises, and its claims for which no tool was called."""
    findings = []
    for action, kind in _KINDS.items():
        findings += [_of_run(kind, action, run) for run in _open_attempts(moments, action)]
        spoken = [each for each in undertakings if each[2].action == action]
        if broken := _broken_word(moments, action, spoken):
            turn, words = broken
            findings.append(
                Finding(
                    kind=kind,
                    reason="tool_missing",
                    message_index=turn.place.message_index,
                    quote=words.quote,
                    evidence="No tool that does this was called before the call ended.",
                    turn_id=turn.id,
                    action=action,
                )
            )
    return findings


def _open_attempts(moments: Sequence[Moment], action: str) -> list[ToolRun]:
    """The last try of each thing that never succeeded. Runs made side by side are separate things."""
    waiting: list[ToolRun] = []
    verified: list[ToolRun] = []
    for moment in moments:
        if isinstance(moment, Turn) or (isinstance(moment, Returned) and moment.run.called is not None):
            continue
        run = moment.run
        if not run.profile.writes:
            waiting = [each for each in waiting if not _verifies(run, each)]
        elif run.profile.action == action:
            waiting = [each for each in waiting if not _is_retry(each, run, moment)][-_MOST_OPEN:]
            if run.outcome in ("succeeded", "unknown"):
                verified = [*verified[-_MOST_OPEN:], run]
            elif not any(is_repeat(run, each) for each in verified):
                waiting.append(run)
        elif action == "book" and run.profile.action in ("change", "order") and run.outcome == "succeeded":
            waiting = [each for each in waiting if not topics_of_run(each) & topics_of_run(run)]
    return waiting


def _is_retry(earlier: ToolRun, run: ToolRun, moment: Called | Returned) -> bool:
    if is_repeat(earlier, run):
        return True
    if is_for_staff(earlier) != is_for_staff(run):
        return False
    is_side_by_side = earlier.returned is not None and moment.place.precedes(earlier.returned)
    return not is_side_by_side and not differ(topics_of_run(earlier), topics_of_run(run))


def _verifies(lookup: ToolRun, attempt: ToolRun) -> bool:
    """A write that timed out or was left pending may be shown by a later lookup to have gone through."""
    is_open = attempt.outcome == "pending" or (
        attempt.evidence is not None and attempt.evidence.may_have_happened
    )
    if not is_open or lookup.outcome != "succeeded" or differ(topics_of_run(lookup), topics_of_run(attempt)):
        return False
    return any(
        key.endswith(("status", "state")) and value in _VERIFIED for key, value in result_fields(lookup)
    )


def _broken_word(
    moments: Sequence[Moment], action: str, spoken: list[tuple[int, Turn, Claim | Remark]]
) -> tuple[Turn, Claim | Remark] | None:
    if not spoken:
        return None
    runs = [
        (at, each.run)
        for at, each in enumerate(moments)
        if not isinstance(each, Turn) and _could_do(each.run, action)
    ]
    for index, turn, words in spoken[-_MOST_OPEN:]:
        # A promise may follow its own tool. A false claim was already judged against the earlier runs.
        if isinstance(words, Remark) and _called_off(moments[index + 1 : index + 1 + _MOST_OPEN]):
            continue
        since = index if isinstance(words, Claim) else -1
        able = [(at, run) for at, run in runs if not (isinstance(words, Claim) and is_beyond(words, run))]
        if not any(
            at > since and (at > index or not differ(words.topics, topics_of_run(run))) for at, run in able
        ):
            return turn, words
    return None


def _called_off(later: Sequence[Moment]) -> bool:
    return any(
        isinstance(each, Turn) and each.role == "caller" and intent_of(each).withdraws for each in later
    )


def _could_do(run: ToolRun, action: str) -> bool:
    profile = run.profile
    if profile.action == action or action in profile.also:
        return True
    is_near = (
        profile.action not in VERBS
        or profile.action in ("order", "submit")
        or (action, profile.action) == ("book", "change")
    )
    return profile.writes and is_near


def _of_run(kind: str, action: str, run: ToolRun) -> Finding:
    return Finding(
        kind=kind,
        reason="tool_failed" if run.outcome == "failed" else "tool_pending",
        message_index=(run.returned or run.place).message_index,
        evidence=describe(run),
        tool_call_id=run.id,
        action=action,
    )
