"""Agents in the database."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from typing import Any, get_args
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Insert, Row, exists, func, insert, select, update

from adapters.guide import TokenUse
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition, patched
from control_plane.agents.tokens import new_token
from control_plane.directives.standing import STANDING_CHANNEL, Standing
from control_plane.factory.tables import agent_versions
from control_plane.paging import Position, newest_first
from control_plane.storage.database import Database
from control_plane.storage.tables import agents, unrecognised_events
from control_plane.storage.vault import Vault
from control_plane.test_calls.tables import runs
from inference.models import Role

_MOST_UNRECOGNISED_NAMES = 50


class AgentStore:
    def __init__(self, database: Database, vault: Vault, model_roles: frozenset[Role]) -> None:
        self._model_roles = model_roles
        self._database = database
        self._vault = vault

    async def create(self, account_id: UUID, definition: Definition) -> Agent:
        agent_id = uuid4()
        tokens = {use: new_token() for use in get_args(TokenUse)}
        statement = insert(agents).values(
            id=agent_id,
            account_id=account_id,
            version=1,
            **self._columns(agent_id, definition, tokens=tokens),
        )
        async with self._database.transaction() as connection:
            agent = self._agent((await connection.execute(statement.returning(agents))).one())
            await connection.execute(_new_version(agent))
        return agent

    async def get(self, account_id: UUID, agent_id: UUID) -> Agent | None:
        async with self._database.transaction() as connection:
            rows = await connection.execute(select(agents).where(_owned(account_id), agents.c.id == agent_id))
        return next(map(self._agent, rows), None)

    async def page(self, account_id: UUID, after: Position | None, limit: int) -> list[Agent]:
        """Without those that stand in for a file or a prompt in a run of test calls."""
        stands_in = exists().where(
            runs.c.account_id == account_id,
            runs.c.agent_id == agents.c.id,
            runs.c.finished_at.is_(None),
            runs.c.outline["target"].as_string() != "agent",
        )
        query = newest_first(select(agents).where(_owned(account_id), ~stands_in), agents, after).limit(limit)
        async with self._database.transaction() as connection:
            return [self._agent(row) for row in await connection.execute(query)]

    async def edit(self, account_id: UUID, agent_id: UUID, change: Callable[[Agent], Agent]) -> Agent | None:
        query = select(agents).where(_owned(account_id), agents.c.id == agent_id)
        async with self._database.transaction() as connection:
            row = (await connection.execute(query.with_for_update(key_share=True))).first()
            if row is None:
                return None
            current = self._agent(row)
            if (changed := change(current)) is current:
                return current
            agent = replace(changed, version=row.version + 1)
            await connection.execute(_new_version(agent))
            await connection.execute(
                update(agents)
                .where(agents.c.id == agent_id)
                .values(
                    version=agent.version,
                    deleted_at=func.now() if agent.deleted else None,
                    **self._columns(agent_id, agent.definition, tokens=agent.tokens, retiring=agent.retiring),
                )
            )
        return agent

    async def history(self, agent: Agent, after: Position | None, limit: int) -> Sequence[Row[Any]]:
        query = select(agent_versions).where(agent_versions.c.agent_id == agent.id)
        async with self._database.transaction() as connection:
            return (await connection.execute(newest_first(query, agent_versions, after).limit(limit))).all()

    async def definition_at(self, agent: Agent, version: int) -> dict[str, Any] | None:
        rows = await self._database.run(
            "SELECT definition FROM agent_versions WHERE agent_id = %(agent)s AND version = %(version)s",
            {"agent": agent.id, "version": version},
        )
        return rows[0][0] if rows else None

    async def revisions(self) -> dict[UUID, tuple[int, int]]:
        rows = await self._database.run(
            "SELECT id, version, coalesce((standing->>'revision')::int, 0) FROM agents"
        )
        return {agent_id: (version, standing) for agent_id, version, standing in rows}

    def changes(self) -> AsyncIterator[str]:
        """The id of each agent whose standing directive changes, until the connection is lost."""
        return self._database.listen(STANDING_CHANNEL)

    async def load(self, agent_ids: Sequence[UUID]) -> list[Agent]:
        """Of any account, and deleted ones too."""
        rows = await self._database.run(
            "SELECT id, account_id, version, definition, secrets, created_at, deleted_at, next_poll_at,"
            " standing FROM agents WHERE id = ANY(%(ids)s)",
            {"ids": list(agent_ids)},
        )
        return [self._agent(row) for row in rows]

    async def claim_poll(self, agent_id: UUID, seconds: float) -> bool:
        """Whether it is this node's turn to ask the vendor for live calls. The next is `seconds` away."""
        rows = await self._database.run(
            "UPDATE agents SET next_poll_at = now() + make_interval(secs => %(seconds)s)"
            " WHERE id = %(agent)s AND (next_poll_at IS NULL OR next_poll_at <= now()) RETURNING 1",
            {"agent": agent_id, "seconds": seconds},
        )
        return bool(rows)

    async def put_off_poll(self, agent_id: UUID, seconds: float) -> None:
        await self._database.run(
            "UPDATE agents SET next_poll_at = now() + make_interval(secs => %(seconds)s)"
            " WHERE id = %(agent)s",
            {"agent": agent_id, "seconds": seconds},
        )

    async def count_unrecognised(self, agent_id: UUID, name: str) -> None:
        await self._database.run(
            """
            INSERT INTO unrecognised_events AS counted (agent_id, name, count)
            SELECT %(agent)s, CASE WHEN count(*) < %(most)s OR bool_or(name = %(name)s) THEN %(name)s
                                   ELSE '(other)' END, 1
            FROM unrecognised_events WHERE agent_id = %(agent)s
            ON CONFLICT (agent_id, name) DO UPDATE SET count = counted.count + 1
            """,
            {"agent": agent_id, "name": name, "most": _MOST_UNRECOGNISED_NAMES},
        )

    async def unrecognised(self, agent: Agent) -> dict[str, int]:
        query = select(unrecognised_events).where(unrecognised_events.c.agent_id == agent.id)
        async with self._database.transaction() as connection:
            return {name: count for _, name, count in await connection.execute(query)}

    def _columns(self, agent_id: UUID, definition: Definition, **tokens: object) -> dict[str, Any]:
        hidden = json.dumps({"definition": definition.secret_fields(), **tokens})
        return {"definition": definition.model_dump(), "secrets": self._vault.seal(hidden, agent_id.bytes)}

    def _agent(self, row: Sequence[Any]) -> Agent:
        agent_id, account_id, version, definition, sealed, created_at, deleted_at, _, standing = row
        hidden = json.loads(self._vault.unseal(sealed, agent_id.bytes))
        return Agent(
            id=agent_id,
            account_id=account_id,
            version=version,
            created_at=created_at,
            definition=Definition.model_validate(patched(definition, hidden["definition"])),
            tokens=hidden["tokens"],
            retiring=hidden.get("retiring", {}),
            deleted=deleted_at is not None,
            model_roles=self._model_roles,
            standing=Standing.model_validate(standing or {}),
        )


def _new_version(agent: Agent) -> Insert:
    return insert(agent_versions).values(
        id=uuid4(), agent_id=agent.id, version=agent.version, definition=agent.definition.model_dump()
    )


def _owned(account_id: UUID) -> ColumnElement[bool]:
    return (agents.c.account_id == account_id) & agents.c.deleted_at.is_(None)
