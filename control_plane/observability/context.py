"""Whose work a task is doing. Its log lines and spans then carry the ids."""

from contextvars import ContextVar
from uuid import UUID

from control_plane.log.ref import CallRef

_subject: ContextVar[CallRef | dict[str, UUID] | None] = ContextVar("subject", default=None)
_TAG = "sidecar_subject"


def about(call: CallRef | None) -> None:
    """It holds for the rest of this task, and for the tasks that it starts from now on."""
    _subject.set(call)


def about_account(account_id: UUID) -> None:
    _subject.set({"account_id": account_id})


def about_agent(agent_id: UUID, account_id: UUID) -> None:
    _subject.set({"agent_id": agent_id, "account_id": account_id})


def tag(error: BaseException) -> None:
    """For an error that another task will log."""
    vars(error).setdefault(_TAG, _subject.get())


def ids(error: BaseException | None = None) -> dict[str, str]:
    """Never the platform's id for the call, which the sender chose."""
    subject = getattr(error, _TAG, None) or _subject.get() or {}
    if isinstance(subject, CallRef):
        subject = {"call_id": subject.id, "agent_id": subject.agent_id, "account_id": subject.account_id}
    return {name: str(value) for name, value in subject.items()}
