"""An account's data as a zip file, written as it is read from one snapshot.

The manifest and the zip's own directory come last, so a file that was cut off does not open as a whole one.
"""

import hashlib
import io
from collections.abc import Generator, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import msgspec
from sqlalchemy import Connection, exc, func, select, text

from control_plane.export import logs
from control_plane.export.rows import TABLES, account_of, rows_of
from control_plane.storage.database import Unavailable
from control_plane.storage.schema import connected
from control_plane.storage.vault import Vault

FORMAT = "sidecar-oracle-export"
VERSION = 1

_CHUNK_BYTES = 2**16
_EXPORT_LOCKS = 0x51DE


class AlreadyExporting(Exception):
    def __init__(self) -> None:
        super().__init__("another export of this account is under way")


def export_of(url: str, vault: Vault, account_id: UUID) -> Generator[bytes, None, None]:
    """The file in chunks, of which the first is empty and comes as soon as the export can begin.

    It blocks, and holds a connection of its own until it is closed. Raises `AlreadyExporting`, `Unavailable`.
    """
    try:
        with connected(url) as connection:
            _take_snapshot(connection, account_id)
            yield b""
            yield from _Archive().write(connection, vault, account_id)
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
        raise Unavailable from error


def _take_snapshot(connection: Connection, account_id: UUID) -> None:
    connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"))
    connection.execute(text("SET LOCAL TIME ZONE 'UTC'"))
    # A snapshot holds back vacuuming, so a reader who has stopped reading must not keep it.
    connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
    if not connection.scalar(
        select(func.pg_try_advisory_xact_lock(_EXPORT_LOCKS, func.hashtext(str(account_id))))
    ):
        raise AlreadyExporting


class _Spool(io.RawIOBase):
    """It cannot seek, so `zipfile` never goes back to what has been sent."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


class _Archive:
    def __init__(self) -> None:
        self._spool = _Spool()
        self._began = datetime.now(UTC)
        self._files: dict[str, dict[str, Any]] = {}

    def write(self, connection: Connection, vault: Vault, account_id: UUID) -> Iterator[bytes]:
        lines = {
            **{table.name: rows_of(connection, table, account_id) for table in TABLES},
            "transcripts": logs.transcripts_of(connection, account_id),
            "events": logs.events_of(connection, account_id),
            "raw_inputs": logs.raw_input_of(connection, account_id),
        }
        with ZipFile(self._spool, "w") as archive:
            for name, each in lines.items():
                yield from self._lines(archive, f"{name}.jsonl", each)
            count = 0
            for name, audio in logs.recordings_of(connection, account_id, vault):
                archive.writestr(self._entry(f"recordings/{name}", ZIP_STORED), audio)
                count += 1
                yield self._spool.take()
            manifest = {
                "format": FORMAT,
                "version": VERSION,
                "exported_at": self._began,
                "account": account_of(connection, account_id),
                "files": self._files,
                "recordings": count,
            }
            archive.writestr(self._entry("manifest.json"), msgspec.json.format(msgspec.json.encode(manifest)))
        yield self._spool.take()

    def _lines(self, archive: ZipFile, name: str, lines: Iterable[bytes]) -> Iterator[bytes]:
        count, digest = 0, hashlib.sha256()
        with archive.open(self._entry(name), "w", force_zip64=True) as file:
            for line in lines:
                file.write(ended := line + b"\n")
                digest.update(ended)
                count += 1
                if len(self._spool.held) >= _CHUNK_BYTES:
                    yield self._spool.take()
        self._files[name] = {"lines": count, "sha256": digest.hexdigest()}

    def _entry(self, name: str, compression: int = ZIP_DEFLATED) -> ZipInfo:
        entry = ZipInfo(name, self._began.timetuple()[:6])
        entry.compress_type = compression
        return entry
