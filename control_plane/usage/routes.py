"""/v1/usage"""

from datetime import UTC, date, datetime
from uuid import UUID

from fastapi import APIRouter

from control_plane.usage.report import UsageReport, usage_report
from control_plane.web.dependencies import AccountId, NodeDep
from control_plane.web.problems import Problem

router = APIRouter(prefix="/v1/usage", tags=["usage"])

_USUAL_DAYS = 30
_MOST_DAYS = 366


@router.get("")
async def get_usage(
    node: NodeDep,
    account_id: AccountId,
    agent: UUID | None = None,
    since: date | None = None,
    until: date | None = None,
    test: bool = False,
) -> UsageReport:
    """Supervised seconds, model calls and cost by agent, role and UTC day. Both ends are included."""
    return await usage_report(node.database, account_id, agent, *period(since, until), is_test=test)


def period(since: date | None, until: date | None) -> tuple[date, date]:
    until = until or datetime.now(UTC).date()
    since = since or date.fromordinal(max(until.toordinal() - _USUAL_DAYS + 1, 1))
    if since > until:
        raise Problem(422, "since: must not be later than until")
    if (until - since).days >= _MOST_DAYS:
        raise Problem(422, f"since: one report covers at most {_MOST_DAYS} days")
    return since, until
