"""What routes ask for: the node, the caller's account, and a place in a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Generic, TypeVar
from uuid import UUID

from fastapi import Depends, Query
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator, BaseModel
from starlette.requests import HTTPConnection

from adapters.guide import TokenUse
from control_plane.accounts.keys import KeyHolder
from control_plane.accounts.permits import permit
from control_plane.agents.agent import Agent
from control_plane.agents.tokens import as_shown_to
from control_plane.node import Node
from control_plane.observability import context
from control_plane.paging import Position
from control_plane.refusals.noting import attribute, note_wrong_token
from control_plane.web.problems import Problem

Item = TypeVar("Item")
Source = TypeVar("Source")

# Where in a request's scope the console names the key that its session stands for.
VOUCHED_FOR = "sidecar.key_holder"

_CHALLENGE = {"WWW-Authenticate": "Bearer"}


def _in_utc(moment: datetime) -> datetime:
    """Postgres refuses offsets that Python reads."""
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


Moment = Annotated[datetime, AfterValidator(_in_utc)]


def node_of(connection: HTTPConnection) -> Node:
    node: Node = connection.app.state.node
    return node


async def _node(connection: HTTPConnection) -> Node:
    return node_of(connection)


NodeDep = Annotated[Node, Depends(_node)]


async def admitted_holder(connection: HTTPConnection, key: str | None) -> KeyHolder:
    """Every request with a key or a session comes through here, once: a route has no check of its own."""
    node = node_of(connection)
    holder: KeyHolder | None = connection.scope.get(VOUCHED_FOR)
    if holder is None:
        if not key:
            raise Problem(401, "send an API key as Authorization: Bearer <key>", _CHALLENGE)
        if (holder := await node.keys.holder_of(key)) is None:
            raise Problem(401, f"the API key {await node.keys.fault_of(key)}", _CHALLENGE)
    context.about_account(holder.account_id)
    await permit(connection, node.database, holder, "console" if VOUCHED_FOR in connection.scope else "api")
    return holder


async def permitted(
    connection: HTTPConnection,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> KeyHolder:
    return await admitted_holder(connection, bearer.credentials if bearer else None)


Holder = Annotated[KeyHolder, Depends(permitted)]


async def _account(holder: Holder) -> UUID:
    return holder.account_id


AccountId = Annotated[UUID, Depends(_account)]


async def _own_agent(node: NodeDep, holder: Holder, agent_id: UUID) -> Agent:
    return as_shown_to(holder, found(await node.agents.get(holder.account_id, agent_id), "agent"))


OwnAgent = Annotated[Agent, Depends(_own_agent)]


def found(item: Item | None, noun: str) -> Item:
    """Another account's thing and one that does not exist get the same answer."""
    if item is None:
        raise Problem(404, f"there is no such {noun}")
    return item


async def admitted_agent(connection: HTTPConnection, use: TokenUse) -> Agent:
    """The agent whose `{agent_id}/{token}` is in the path."""
    directory, token = node_of(connection).directory, connection.path_params["token"]
    try:
        agent_id = UUID(connection.path_params["agent_id"])
    except ValueError:
        pass
    else:
        if admitted := await directory.admit(agent_id, use, token):
            attribute(connection, admitted, use)
            return admitted
        if meant := directory.known(agent_id):
            attribute(connection, meant, use)
            note_wrong_token(connection, meant, token)
    raise Problem(401, f"this is not an agent's {use} URL, or its token has been rotated")


class Page(BaseModel, Generic[Item]):
    data: list[Item]
    next_cursor: str | None


@dataclass(frozen=True)
class Paging:
    after: Position | None
    limit: int

    def page(
        self, fetched: Sequence[Source], place: Callable[[Source], Position], view: Callable[[Source], Item]
    ) -> Page[Item]:
        """`fetched` holds one more than `limit` where there is a next page."""
        shown = fetched[: self.limit]
        cursor = place(shown[-1]).cursor() if len(fetched) > self.limit else None
        return Page(data=[view(item) for item in shown], next_cursor=cursor)


async def _paging(cursor: str | None = None, limit: Annotated[int, Query(ge=1, le=1000)] = 100) -> Paging:
    try:
        return Paging(Position.from_cursor(cursor) if cursor else None, limit)
    except ValueError:
        raise Problem(422, "cursor: this is not a next_cursor from this list") from None


PagingDep = Annotated[Paging, Depends(_paging)]
