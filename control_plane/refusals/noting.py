"""Telling why a request to an agent's URL was refused. Nothing here waits, or keeps what was sent."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection

from adapters.base import Malformed, Message, NeverSigned, Stale, Unauthentic, Unsigned
from adapters.files.webhook_log import live_event_of
from adapters.guide import TokenUse
from adapters.payload import decode_json
from adapters.registry import ADAPTERS
from adapters.signatures import same
from control_plane.admission.errors import Busy, RateLimited, Shed
from control_plane.agents.agent import Agent
from control_plane.limits import TooLarge
from control_plane.observability import context, metrics
from control_plane.refusals.reasons import Reason
from control_plane.refusals.tally import Tally
from control_plane.storage.database import Unavailable
from control_plane.supervision.supervisor import HEAVY_BYTES

_DOOR = "sidecar.door"

# The first that fits.
_OF_ERROR: dict[type[Exception], Reason] = {
    Unsigned: "missing_signature",
    Stale: "stale_signature",
    NeverSigned: "needless_secret",
    Unauthentic: "bad_signature",
    Malformed: "malformed",
    TooLarge: "too_large",
    Unavailable: "unavailable",
    Shed: "partials_shed",
    RateLimited: "rate_limited",
    Busy: "overloaded",
}
_OF_STATUS: dict[int, Reason] = {408: "incomplete", 409: "no_model", 508: "no_model"}


@dataclass
class _Door:
    agent_id: UUID
    use: TokenUse
    is_explained: bool = False


def attribute(connection: HTTPConnection, agent: Agent, use: TokenUse) -> None:
    """Refusals of this request or socket count for this agent's URL. Those of any other are not counted."""
    connection.scope[_DOOR] = _Door(agent.id, use)
    context.about_agent(agent.id, agent.account_id)


def note(connection: HTTPConnection, reason: Reason, detail: str) -> None:
    door: _Door | None = connection.scope.get(_DOOR)
    if door is not None and not door.is_explained:
        tally: Tally = connection.app.state.node.refusals
        tally.count(door.agent_id, door.use, reason, detail)
        metrics.refused(reason)


def note_refusal(connection: HTTPConnection, error: Exception) -> None:
    if isinstance(error, HTTPException):
        note(connection, _OF_STATUS.get(error.status_code, "other"), error.detail)
    elif isinstance(error, ClientDisconnect):
        note(connection, "incomplete", "the connection closed before the body was complete")
    elif reason := next((reason for kind, reason in _OF_ERROR.items() if isinstance(error, kind)), None):
        note(connection, reason, error.unquoted if isinstance(error, Malformed) else str(error))


def note_frame(socket: HTTPConnection, error: Exception) -> None:
    if isinstance(error, Malformed):
        note(socket, "bad_frame", error.unquoted)
    else:
        note_refusal(socket, error)


def note_wrong_token(connection: HTTPConnection, agent: Agent, token: str) -> None:
    if owner := next((use for use, own in agent.tokens.items() if same(token, own)), None):
        _explain(connection, "wrong_url", f"the token is that of the agent's {owner} URL")
    else:
        _explain(connection, "wrong_token", "the URL's last part is not this agent's current token")


def note_other_platform(request: HTTPConnection, agent: Agent, body: bytes) -> None:
    """For a webhook that is about to be refused, if only another platform's adapter finds a call in it."""
    if len(body) > HEAVY_BYTES:
        return
    with suppress(Malformed):
        value = decode_json(body)
        if agent.adapter.call_id(Message(value)) is None and (read_by := live_event_of(value)):
            theirs, ours = ADAPTERS[read_by[0]].capabilities.title, agent.adapter.capabilities.title
            _explain(request, "wrong_platform", f"it reads as a webhook from {theirs}, not from {ours}")


def _explain(connection: HTTPConnection, reason: Reason, detail: str) -> None:
    """In place of the vaguer error that follows."""
    note(connection, reason, detail)
    connection.scope[_DOOR].is_explained = True
