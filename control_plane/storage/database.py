"""Two doors to one Postgres: psycopg itself on the path of an event, and SQLAlchemy for the rest."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, LiteralString

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import AsyncConnectionPool
from sqlalchemy import exc
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from control_plane.background import Background

QUERY_SECONDS = 4.0
_CONNECT_SECONDS = 2
_POOL_SIZE = 8

Row = tuple[Any, ...]


class Unavailable(Exception):
    """The database did not answer. A write may or may not have been committed."""

    def __init__(self) -> None:
        super().__init__("the database is not available")


def connection_options(url: str) -> dict[str, Any]:
    defaults = {"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8", "application_name": "sidecar"}
    return defaults | conninfo_to_dict(url)


class Database:
    def __init__(self, url: str) -> None:
        self._options = connection_options(url)
        self._background = Background()
        # The pool loses a connection for good if a wait for it, or its return, is cut short at the wrong
        # moment, as on a loop that lags. So the waiting is done here, and the pool is never interrupted.
        self._turns = asyncio.Semaphore(_POOL_SIZE)
        self._pool = AsyncConnectionPool(
            kwargs=self._options | {"autocommit": True},
            min_size=3,
            max_size=_POOL_SIZE,
            timeout=_CONNECT_SECONDS,
            # The pool's pauses double, so a long patience would make it slow to notice a recovery.
            reconnect_timeout=1,
            open=False,
        )
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            connect_args=self._options,
            pool_pre_ping=True,
            pool_timeout=QUERY_SECONDS,
            hide_parameters=True,
        )

    async def open(self) -> None:
        await self._pool.open()

    async def close(self) -> None:
        await self._background.cancel()
        await self._pool.close(timeout=1)
        await self._engine.dispose()

    async def run(self, statement: LiteralString, values: Mapping[str, Any] | None = None) -> list[Row]:
        """One statement, committed. Returns in bounded time even if the server hangs."""
        # psycopg answers a cancellation by waiting for the server, so the wait is for a task of its own.
        query = asyncio.ensure_future(self._run(statement, values))
        try:
            await asyncio.wait((query,), timeout=QUERY_SECONDS)
        finally:
            if not query.done():
                self._background.abandon(query)
        if not query.done():
            raise Unavailable
        return query.result()

    async def _run(self, statement: LiteralString, values: Mapping[str, Any] | None) -> list[Row]:
        async with self._turns:
            connection = await self._borrow()
            try:
                cursor = await connection.execute(statement, values)
                return await cursor.fetchall() if cursor.rownumber is not None else []
            except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
                if connection.broken:
                    # After a restart the other connections are dead too.
                    self._background.start(self._pool.check())
                raise Unavailable from error
            finally:
                await asyncio.shield(self._background.start(self._pool.putconn(connection)))

    async def _borrow(self) -> psycopg.AsyncConnection:
        async def give_back() -> None:
            with suppress(psycopg.OperationalError):
                await self._pool.putconn(await getting)

        getting = asyncio.ensure_future(self._pool.getconn())
        try:
            return await asyncio.shield(getting)
        except psycopg.OperationalError as error:
            raise Unavailable from error
        except asyncio.CancelledError:
            self._background.start(give_back())
            raise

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
