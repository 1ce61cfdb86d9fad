"""What a person can do about a grade: ask for a judgement, and have the last word on a label."""

from typing import Annotated

from pydantic import AfterValidator

from agent_factory.fields import Name, Remark, Sentence, Strict
from control_plane.calls.store import CallRow, ref_of
from control_plane.grading.eligibility import obstacle
from control_plane.grading.trigger import KIND, ask_for
from control_plane.log.change import Change
from control_plane.node import Node
from control_plane.notifications import trigger as notifications
from control_plane.supervision import steps
from control_plane.web.problems import Problem
from grading.ssr.exhibit import exhibit_of
from reducer.events import LabelOverruled
from reducer.judgement import Judging, Label
from reducer.redaction import redact_text


class PersonsLabel(Strict):
    """For a criterion, or else overall. A null `label` withdraws it. Only a confirmation needs no reason."""

    label: Label | None
    criterion: Sentence | None = None
    reason: Remark | None = None
    by: Annotated[Name, AfterValidator(redact_text)] | None = None


async def request_judgement(node: Node, call: CallRow) -> None:
    agent = await node.directory.latest(call.agent_id)

    def build(change: Change) -> None:
        if change.state.ended and change.state.report is None:
            steps.conclude(change, agent)
        if cause := obstacle(agent, change.state):
            raise Problem(409, cause)
        judging = change.state.judging
        if judging.status != "due" or _is_resting(judging, change.now):
            ask_for(change, agent, exhibit_of(change.state).digest, is_requested=True)
            notifications.on_grading(change)

    change = await node.log.append(ref_of(call), build, at_least=call.last_seq)
    if _is_resting(change.before.judging, change.now):
        # Its row was put off, and would sleep through the wake-up.
        await node.database.run(
            "UPDATE work SET leased_until = NULL, attempts = 0, due_at = now()"
            " WHERE call_id = %(call)s AND kind = %(kind)s",
            {"call": call.id, "kind": KIND},
        )
        node.broker.wake(KIND, call.id)


def _is_resting(judging: Judging, now: float) -> bool:
    return judging.is_owed and (judging.next_try_at is None or judging.next_try_at > now)


async def set_label(node: Node, call: CallRow, given: PersonsLabel) -> None:
    def build(change: Change) -> None:
        _check(change.state.judging, given)
        change.add(
            LabelOverruled(
                label=given.label, reason=given.reason or "", criterion=given.criterion, by=given.by
            )
        )
        notifications.on_grading(change)

    await node.log.append(ref_of(call), build, at_least=call.last_seq)


def _check(judging: Judging, given: PersonsLabel) -> None:
    if given.label is None:
        if given.criterion not in judging.overrulings:
            raise Problem(409, "no person has set this label, so there is nothing to withdraw")
    elif judging.judgement is None:
        why = "is not judged yet" if judging.is_owed else "has not been judged"
        raise Problem(409, f"the call {why}, so it has no label to overrule")
    elif given.criterion not in (labels := judging.judgement.labels()):
        known = ", ".join(repr(name) for name in judging.judgement.criteria) or "none"
        raise Problem(422, f"criterion: the call was not judged on this one; its criteria are {known}")
    elif given.label == labels[given.criterion]:
        return
    if given.reason is None:
        raise Problem(422, "reason: say why the label changes")
