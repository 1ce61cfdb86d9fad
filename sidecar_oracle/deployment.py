"""Where a command finds its settings, its servers and its secret key."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, Self, TypeVar

import psycopg
from pydantic import SecretStr, ValidationError
from sqlalchemy.exc import DBAPIError

from control_plane.node import Node, open_node
from control_plane.outbound import Outbound
from control_plane.settings import Settings
from control_plane.storage.database import Unavailable
from control_plane.storage.schema import WrongSchema, migrate
from control_plane.storage.vault import WrongSecret
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import default_data_dir, explained, hold_data_dir
from sidecar_oracle.private.servers import private_postgres, private_redis, running_urls

T = TypeVar("T")


@dataclass(frozen=True)
class Deployment:
    settings: Settings
    data_dir: Path

    @classmethod
    def from_environment(cls, data_dir: Path | None) -> Self:
        try:
            settings = Settings()
            Outbound(settings.allowed_hosts)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            variable = f"SIDECAR_{str(first['loc'][0]).upper()}: " if first["loc"] else ""
            raise StartupError(f"{variable}{cause}.") from None
        except ValueError as error:
            raise StartupError(f"{error}.") from None
        return cls(settings, (data_dir or default_data_dir()).expanduser().resolve())

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=self.settings.model_copy(update=changes))

    def with_servers(self, database_url: str | None, redis_url: str | None) -> Self:
        """Fill in the URLs that the environment leaves unset."""
        return self.with_settings(
            database_url=self.settings.database_url or (database_url and SecretStr(database_url)),
            redis_url=self.settings.redis_url or (redis_url and SecretStr(redis_url)),
        )

    def prepare_database(self, *, may_upgrade: bool) -> None:
        if self.settings.database_url is None:
            raise StartupError("There is no database: set SIDECAR_DATABASE_URL, or run `sidecar serve`.")
        try:
            migrate(self.settings.database_url.get_secret_value(), may_upgrade=may_upgrade)
        except WrongSchema as error:
            raise StartupError(str(error)) from None
        except DBAPIError as error:
            raise StartupError(f"Cannot use the database: {str(error.orig).splitlines()[0]}") from None
        except psycopg.ProgrammingError:
            raise StartupError("SIDECAR_DATABASE_URL is not a valid Postgres URL.") from None

    @asynccontextmanager
    async def node(self) -> AsyncIterator[Node]:
        async with AsyncExitStack() as stack:
            try:
                node = await stack.enter_async_context(open_node(self.settings, *self._secrets()))
            except WrongSecret:
                raise StartupError(
                    "This database's secrets are encrypted with another key: set SIDECAR_SECRET_KEY to the "
                    "value that the other nodes use, or to the secret.key in the first data folder."
                ) from None
            yield node

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SIDECAR_")}
        for name, value in self.settings:
            if value is not None:
                plain = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
                environment[f"SIDECAR_{name.upper()}"] = plain
        return environment | {"SIDECAR_DATA_DIR": str(self.data_dir)}

    def known_secrets(self) -> list[str]:
        """All that might open the data keys. Unlike opening a node, this makes no secret.key."""
        settings, file = self.settings, self.data_dir / "secret.key"
        with explained(f"Cannot use {file}"):
            stored = [file.read_text().strip()] if file.exists() else []
        given = (settings.secret_key, settings.previous_secret_key, settings.api_key)
        return [*(each.get_secret_value() for each in given if each), *stored]

    def _secrets(self) -> tuple[list[str], list[str]]:
        """The secrets that are to open the data key, and those that may only hand it over to them."""
        settings, file = self.settings, self.data_dir / "secret.key"
        if settings.secret_key is not None:
            return [settings.secret_key.get_secret_value()], self.known_secrets()
        api_key = [settings.api_key.get_secret_value()] if settings.api_key else []
        with explained(f"Cannot use {file}"):
            return [_stored_secret(file), *api_key], self.known_secrets()


@contextmanager
def owned(deployment: Deployment, *, needs_redis: bool = True) -> Iterator[Deployment]:
    """Hold the data folder, start the servers that the environment does not name, and migrate."""
    settings = deployment.settings
    with ExitStack() as stack:
        folder = stack.enter_context(hold_data_dir(deployment.data_dir))
        database = None if settings.database_url else stack.enter_context(private_postgres(folder)).url
        has_redis = settings.redis_url is not None or not needs_redis
        redis = None if has_redis else stack.enter_context(private_redis(folder)).url
        deployment = deployment.with_servers(database, redis)
        deployment.prepare_database(may_upgrade=True)
        yield deployment


def joined(data_dir: Path | None) -> Deployment:
    """With the servers that the environment names, or else those that are running in the data folder."""
    deployment = Deployment.from_environment(data_dir)
    return deployment.with_servers(*running_urls(deployment.data_dir))


@contextmanager
def visited(data_dir: Path | None, *, may_upgrade: bool = False) -> Iterator[Deployment]:
    """For a command that ends. If the private database is not running, it runs for that long."""
    deployment = joined(data_dir)
    if deployment.settings.database_url is None:
        with owned(deployment, needs_redis=False) as deployment:
            yield deployment
    else:
        deployment.prepare_database(may_upgrade=may_upgrade)
        yield deployment


def with_node(data_dir: Path | None, job: Callable[[Node], Awaitable[T]]) -> T:
    async def run(deployment: Deployment) -> T:
        async with deployment.node() as node:
            return await job(node)

    with visited(data_dir) as deployment:
        try:
            return asyncio.run(run(deployment))
        except Unavailable:
            raise StartupError("The database stopped answering. It is safe to run this again.") from None


def _stored_secret(file: Path) -> str:
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linked into place when whole, so that two nodes starting at once read the same key.
        with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, file)
    return file.read_text().strip()
