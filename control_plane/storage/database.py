"""Two doors to one Postgres: psycopg itself on the path of an event, and SQLAlchemy for the rest."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, LiteralString

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from sqlalchemy import exc
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from control_plane.background import Background

QUERY_SECONDS = 4.0
_CONNECT_SECONDS = 2
_MOST_CONNECTIONS = 8
# Firewalls drop idle connections without a word.
_LONGEST_IDLE_SECONDS = 120

Row = tuple[Any, ...]


class Unavailable(Exception):
    """The database did not answer. A write may or may not have been committed."""

    def __init__(self) -> None:
        super().__init__("the database is not available")


def connection_options(url: str) -> dict[str, Any]:
    defaults = {"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8", "application_name": "sidecar"}
    return defaults | conninfo_to_dict(url)


class _Connections:
    """Not psycopg's pool, which loses a connection for good if a wait is cancelled at the wrong moment.

    The one that was used last is used next, since its statements are prepared and its caches warm.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._turns = asyncio.Semaphore(_MOST_CONNECTIONS)
        self._idle: list[tuple[psycopg.AsyncConnection, float]] = []

    async def run(self, statement: LiteralString, values: Mapping[str, Any] | None) -> list[Row]:
        async with self._turns:
            try:
                return await self._run_on(await self._take(), statement, values)
            except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
                # After a restart or a failover, the other connections are no better.
                await self.close_idle()
                raise Unavailable from error

    async def close_idle(self) -> None:
        while self._idle:
            await self._idle.pop()[0].close()

    async def _take(self) -> psycopg.AsyncConnection:
        while self._idle and time.monotonic() - self._idle[0][1] > _LONGEST_IDLE_SECONDS:
            await self._idle.pop(0)[0].close()
        if self._idle:
            return self._idle.pop()[0]
        return await psycopg.AsyncConnection.connect(**self._options, autocommit=True)

    async def _run_on(
        self, connection: psycopg.AsyncConnection, statement: LiteralString, values: Mapping[str, Any] | None
    ) -> list[Row]:
        try:
            cursor = await connection.execute(statement, values)
            return await cursor.fetchall() if cursor.rownumber is not None else []
        finally:
            if connection.pgconn.transaction_status == TransactionStatus.IDLE:
                self._idle.append((connection, time.monotonic()))
            else:
                await connection.close()


class Database:
    def __init__(self, url: str) -> None:
        self._options = connection_options(url)
        self._background = Background()
        self._connections = _Connections(self._options)
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            connect_args=self._options,
            pool_pre_ping=True,
            pool_timeout=QUERY_SECONDS,
            hide_parameters=True,
        )

    async def close(self) -> None:
        await self._background.cancel()
        await self._connections.close_idle()
        await self._engine.dispose()

    async def run(self, statement: LiteralString, values: Mapping[str, Any] | None = None) -> list[Row]:
        """One statement, committed. Returns in bounded time even if the server hangs."""
        # psycopg answers a cancellation by waiting for the server, so the wait is for a task of its own.
        query = asyncio.ensure_future(self._connections.run(statement, values))
        try:
            await asyncio.wait((query,), timeout=QUERY_SECONDS)
        finally:
            if not query.done():
                self._background.abandon(query)
        if not query.done():
            raise Unavailable
        return query.result()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncConnection]:
        try:
            async with self._engine.begin() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise Unavailable from error

    async def listen(self, channel: LiteralString) -> AsyncIterator[str]:
        """The payload of each notification, until the connection is lost."""
        try:
            async with await psycopg.AsyncConnection.connect(**self._options, autocommit=True) as connection:
                await connection.execute(f"LISTEN {channel}")
                async for notification in connection.notifies():
                    yield notification.payload
        except psycopg.OperationalError as error:
            raise Unavailable from error
