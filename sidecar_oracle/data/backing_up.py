"""`sidecar backup`."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import psycopg

from control_plane.audit_trail.commands import record_command
from control_plane.storage.database import Database, Unavailable
from control_plane.storage.vault import can_open
from sidecar_oracle.data.backup_file import write_backup
from sidecar_oracle.data.files import check_may_replace, whole_or_nothing
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import hold_data_dir
from sidecar_oracle.private.servers import has_database, private_postgres, running_urls


def private_deployment(data_dir: Path | None) -> Deployment:
    deployment = Deployment.from_environment(data_dir)
    if deployment.settings.database_url is not None:
        raise StartupError(
            "SIDECAR_DATABASE_URL names a database of your own, and this command is for the private one. "
            "Use your provider's backups, or `pg_dump --format=custom` and `pg_restore`, "
            "and keep SIDECAR_SECRET_KEY apart from them."
        )
    return deployment


def back_up(data_dir: Path | None, path: Path, *, with_key: bool) -> list[str]:
    """Returns what to tell the operator. The schema is left as it is, so this can come before an upgrade."""
    deployment = private_deployment(data_dir)
    if not has_database(deployment.data_dir):
        raise StartupError(f"There is no database in {deployment.data_dir}: pass the right --data-dir.")
    check_may_replace(path)
    try:
        with _database_of(deployment.data_dir) as url:
            key = asyncio.run(_opening_secret(url, deployment)) if with_key else None
            with whole_or_nothing(path) as file:
                manifest = write_backup(url, file, key)
            if "audit_entries" in manifest.tables:
                asyncio.run(_record(url))
    except (psycopg.Error, Unavailable) as error:
        raise StartupError(f"The backup failed: {str(error).splitlines()[0]}.") from None
    secret = "SIDECAR_SECRET_KEY" if deployment.settings.secret_key else deployment.data_dir / "secret.key"
    return [
        f"Backed up {deployment.data_dir} to {path} ({path.stat().st_size:,} bytes).",
        "It holds the secret key, so whoever has the file can read all that is in it."
        if with_key
        else f"It holds no secret key, and cannot be restored without one: keep {secret} apart from it.",
    ]


@contextmanager
def _database_of(data_dir: Path) -> Iterator[str]:
    if url := running_urls(data_dir)[0]:
        yield url
    else:
        with hold_data_dir(data_dir), private_postgres(data_dir) as server:
            yield server.url


async def _opening_secret(url: str, deployment: Deployment) -> str:
    """An API key may open the database too, but must not be written down."""
    api_key = deployment.settings.api_key and deployment.settings.api_key.get_secret_value()
    async with _opened(url) as database:
        for secret in deployment.known_secrets():
            if secret != api_key and await can_open(database, [secret]):
                return secret
    raise StartupError("No secret key here opens the database: set SIDECAR_SECRET_KEY as the server has it.")


async def _record(url: str) -> None:
    async with _opened(url) as database:
        await record_command(database, None, "database.backup", kind="read")


@asynccontextmanager
async def _opened(url: str) -> AsyncIterator[Database]:
    database = Database(url)
    try:
        yield database
    finally:
        await database.close()
