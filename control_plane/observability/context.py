"""Whose work a task is doing. Its log lines and spans then carry the ids."""

from contextvars import ContextVar
from uuid import UUID

from control_plane.log.ref import CallRef

_subject: ContextVar[CallRef | dict[str, UUID] | None] = ContextVar("subject", default=None)
_TAG = "sidecar_ids"


def about(call: CallRef | None) -> None:
    """It holds for the rest of this task, and for the tasks that it starts from now on."""
    _subject.set(call)


def about_account(account_id: UUID) -> None:
    _subject.set({"account_id": account_id})


def about_agent(agent_id: UUID, account_id: UUID) -> None:
    _subject.set({"agent_id": agent_id, "account_id": account_id})


def ids() -> dict[str, str]:
    """Never the platform's id for the call, which the sender chose."""
    subject = _subject.get() or {}
    if isinstance(subject, CallRef):
        subject = {"call_id": subject.id, "agent_id": subject.agent_id, "account_id": subject.account_id}
    return {name: str(value) for name, value in subject.items()}


def tag(error: BaseException, more: dict[str, str]) -> None:
    """Keep the ids with an error that will be logged outside this task or span."""
    vars(error).setdefault(_TAG, ids() | more)


def tagged(error: object) -> dict[str, str]:
    return getattr(error, _TAG, {})
