"""Dismissing a finding and taking that back. Either rescores the call in the same change."""

from control_plane.calls.store import CallRow, ref_of
from control_plane.grading import trigger as judge
from control_plane.log.change import Change
from control_plane.node import Node
from control_plane.notifications import trigger as notifications
from control_plane.supervision import steps
from control_plane.web.dependencies import found
from grading.score import grade
from reducer.dismissals import finding_ids
from reducer.events import DismissalWithdrawn, FindingDismissed
from reducer.findings import Finding
from reducer.state import CallState


def findings_by_id(state: CallState) -> dict[str, Finding]:
    findings = (state.report or grade(state)).findings
    return dict(zip(finding_ids(state, findings), findings, strict=True))


async def dismiss(node: Node, call: CallRow, finding_id: str, reason: str, by: str) -> None:
    def build(change: Change) -> None:
        found(findings_by_id(change.state).get(finding_id), "finding")
        known = change.state.dismissals.get(finding_id)
        if known is None or (known.reason, known.by) != (reason, by):
            change.add(FindingDismissed(finding_id=finding_id, reason=reason, by=by))
            rescore(change)

    await node.log.append(ref_of(call), build, at_least=call.last_seq, is_heavy=True)


async def withdraw(node: Node, call: CallRow, finding_id: str, by: str) -> None:
    def build(change: Change) -> None:
        if finding_id in change.state.dismissals:
            change.add(DismissalWithdrawn(finding_id=finding_id, by=by))
            rescore(change)
        else:
            found(findings_by_id(change.state).get(finding_id), "finding")

    await node.log.append(ref_of(call), build, at_least=call.last_seq, is_heavy=True)


def rescore(change: Change) -> None:
    """A call with no report is live or about to be graded, and its report will heed the dismissal."""
    if change.state.report is not None:
        steps.report(change)
        judge.on_rescore(change)
        notifications.on_grading(change)
