"""`sidecar restore`. The new database is made aside, and takes the old one's place only once it is whole."""

import asyncio
import shutil
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp

import psycopg

from control_plane.audit_trail.commands import record_command
from control_plane.storage.database import Unavailable
from sidecar_oracle.data.backing_up import private_deployment
from sidecar_oracle.data.backup_file import Backup, opened_backup
from sidecar_oracle.data.files import whole_or_nothing
from sidecar_oracle.data.settling import Settled, settle
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import explained, hold_data_dir, sync_folder
from sidecar_oracle.private.servers import has_database, no_postgres_in, private_postgres

_KEY = "secret.key"
_CLUSTER = "postgres"


def restore_backup(data_dir: Path | None, path: Path, *, may_replace: bool) -> list[str]:
    """Returns what to tell the operator."""
    deployment = private_deployment(data_dir)
    with (
        opened_backup(path) as backup,
        hold_data_dir(deployment.data_dir) as folder,
        explained(f"Cannot restore into {folder}"),
        no_postgres_in(folder),
    ):
        if has_database(folder) and not may_replace:
            raise StartupError(f"{folder} already has a database: pass --replace, or another --data-dir.")
        draft = folder / "restore.partial"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        try:
            if key := backup.key or _key_in(folder):
                _write_key(draft, key)
            settled = _build(
                backup, replace(deployment.with_settings(redis_url=None), data_dir=draft), folder
            )
            replaced = _swap(folder, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return _report(backup, folder, settled, replaced)


def _build(backup: Backup, draft: Deployment, folder: Path) -> Settled:
    try:
        with private_postgres(draft.data_dir) as server:
            backup.load(server.url)
            draft = draft.with_servers(server.url, None)
            draft.prepare_database(may_upgrade=True)
            return asyncio.run(_open_and_settle(draft, folder))
    except (psycopg.Error, Unavailable) as error:
        raise StartupError(
            f"The restore failed, and changed nothing: {str(error).splitlines()[0]}."
        ) from None


async def _open_and_settle(draft: Deployment, folder: Path) -> Settled:
    async with AsyncExitStack() as stack:
        try:
            node = await stack.enter_async_context(draft.node())
        except StartupError:
            raise StartupError(
                "No secret key here opens the backup, so nothing was restored: copy the secret.key of the "
                f"data folder that it came from into {folder}, or set SIDECAR_SECRET_KEY to it."
            ) from None
        await record_command(node.database, None, "database.restore")
        return await settle(node)


def _swap(folder: Path, draft: Path) -> Path | None:
    """Whatever is displaced is kept, as a data folder, and is put back if a step fails."""
    old_key, new_key = _key_in(folder), _key_in(draft)
    # It may hold a broken cluster that was moved aside by hand.
    has_files = any(each.name != "lock" for each in (folder / _CLUSTER).iterdir())
    replaced = None
    with ExitStack() as undo:
        if has_files or old_key not in ("", new_key):
            replaced = Path(mkdtemp(prefix=f"replaced-{datetime.now(UTC):%Y-%m-%d}-", dir=folder))
            undo.callback(replaced.rmdir)
            if old_key:
                _write_key(replaced, old_key)
                undo.callback((replaced / _KEY).replace, folder / _KEY)
            (folder / _CLUSTER).rename(replaced / _CLUSTER)
            undo.callback((replaced / _CLUSTER).rename, folder / _CLUSTER)
            sync_folder(replaced)
        else:
            (folder / _CLUSTER / "lock").unlink()
            (folder / _CLUSTER).rmdir()
        if new_key != old_key:
            (draft / _KEY).replace(folder / _KEY)
        (draft / _CLUSTER).rename(folder / _CLUSTER)
        undo.pop_all()
    sync_folder(folder)
    return replaced


def _key_in(folder: Path) -> str:
    return (folder / _KEY).read_text().strip() if (folder / _KEY).exists() else ""


def _write_key(folder: Path, key: str) -> None:
    with whole_or_nothing(folder / _KEY) as file:
        file.write(f"{key.strip()}\n".encode())


def _report(backup: Backup, folder: Path, settled: Settled, replaced: Path | None) -> list[str]:
    lines = [
        f"Restored {folder} as it was at {backup.manifest.made_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC.",
        "Erasures, revoked keys and do-not-call requests since then are undone: make them again.",
    ]
    if settled.calls:
        lines.append(f"Calls that were live then are now ended, and send nothing more: {settled.calls:,}.")
    if settled.campaigns:
        lines.append(f"Campaigns that were running then are now paused: {settled.campaigns:,}.")
    if replaced:
        lines.append(
            f"What it replaced is in {replaced}, where no erasure reaches: delete that once all is well."
        )
    return lines
