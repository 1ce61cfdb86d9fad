"""A backup: a zip of each table's rows, as COPY writes them, and a manifest that names their schema.

Our migrations make that schema again. So a backup holds no SQL to run, and suits any version of Postgres.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import psycopg
from alembic import command
from alembic.script import ScriptDirectory
from msgspec import Struct
from psycopg.sql import SQL, Composed, Identifier

from control_plane.storage.database import connection_options
from control_plane.storage.schema import MIGRATION_LOCK, alembic_config, connected
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import explained

_VERSION = 1
_MANIFEST = "manifest.json"
_KEY = "secret.key"
_CHUNK_BYTES = 2**20
_MOST_SMALL_FILE_BYTES = 2**20
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, RuntimeError, ValueError, OSError)

_COLUMNS = """
SELECT relname, array_agg(attname::text ORDER BY attnum)
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> 'alembic_version'
    AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
GROUP BY relname ORDER BY relname
"""
_SEQUENCES = (
    "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = 'public' AND last_value > 0"
)

Connection = psycopg.Connection[Any]


class Stored(Struct):
    columns: list[str]
    rows: int


class _Heading(Struct):
    format: Literal["sidecar-oracle-backup"]
    version: int


class Manifest(_Heading):
    made_at: datetime
    schema: str
    tables: dict[str, Stored]
    sequences: dict[str, int]


def write_backup(url: str, file: BinaryIO, key: str | None) -> Manifest:
    """From one snapshot, and without holding up a call."""
    with (
        psycopg.connect(**connection_options(url), autocommit=True) as connection,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # Before the snapshot, so that no upgrade can come between the schema and the rows.
        connection.execute("SELECT pg_advisory_lock_shared(%s)", [MIGRATION_LOCK])
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        [(schema, made_at)] = connection.execute("SELECT version_num, now() FROM alembic_version")
        connection.execute("SELECT pg_advisory_unlock_shared(%s)", [MIGRATION_LOCK])
        columns = dict(connection.execute(_COLUMNS).fetchall())
        connection.execute(SQL("LOCK {} IN ACCESS SHARE MODE").format(_listed(list(columns))))
        tables = {name: _save(connection, archive, name, each) for name, each in columns.items()}
        sequences = dict(connection.execute(_SEQUENCES).fetchall())
        manifest = Manifest("sidecar-oracle-backup", _VERSION, made_at, schema, tables, sequences)
        if key is not None:
            archive.writestr(_KEY, key)
        archive.writestr(_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _save(connection: Connection, archive: ZipFile, table: str, columns: list[str]) -> Stored:
    cursor = connection.cursor()
    with (
        cursor.copy(SQL("COPY {} ({}) TO STDOUT").format(Identifier(table), _listed(columns))) as rows,
        archive.open(f"tables/{table}", "w", force_zip64=True) as member,
    ):
        for row in rows:
            member.write(row)
    return Stored(columns, cursor.rowcount)


def _listed(names: list[str]) -> Composed:
    return SQL(", ").join(map(Identifier, names))


class Backup:
    """Whatever is wrong with the file is raised as a `StartupError`."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        with self._reading():
            self._archive = ZipFile(file)
            manifest = self._small(_MANIFEST)
            if msgspec.json.decode(manifest, type=_Heading).version > _VERSION:
                raise self._too_new()
            self.manifest = msgspec.json.decode(manifest, type=Manifest)
            self.key = self._small(_KEY).decode() if _KEY in self._archive.namelist() else None
        known = ScriptDirectory.from_config(alembic_config()).walk_revisions()
        if self.manifest.schema not in {script.revision for script in known}:
            raise self._too_new()

    def load(self, url: str) -> None:
        """Into an empty database, which is left at the backup's schema."""
        with connected(url) as migrating:
            command.upgrade(alembic_config(migrating), self.manifest.schema)
        with self._reading(), psycopg.connect(**connection_options(url)) as connection:
            made = {name: set(columns) for name, columns in connection.execute(_COLUMNS)}
            if made != {name: set(stored.columns) for name, stored in self.manifest.tables.items()}:
                raise ValueError("its tables are not those of its schema")
            # Triggers did their work when the rows were first written, and tables may come in any order.
            connection.execute("SET session_replication_role = replica")
            for table, stored in self.manifest.tables.items():
                self._load_table(connection, table, stored)
            for name, value in self.manifest.sequences.items():
                connection.execute("SELECT setval(%s::regclass, %s)", [name, value])
            connection.execute("ANALYZE")

    def _load_table(self, connection: Connection, table: str, stored: Stored) -> None:
        cursor = connection.cursor()
        statement = SQL("COPY {} ({}) FROM STDIN").format(Identifier(table), _listed(stored.columns))
        with cursor.copy(statement) as rows, self._archive.open(f"tables/{table}") as member:
            while chunk := member.read(_CHUNK_BYTES):
                rows.write(chunk)
        if cursor.rowcount != stored.rows:
            raise ValueError(f"{table} has {cursor.rowcount:,} of its {stored.rows:,} rows")

    def _small(self, name: str) -> bytes:
        with self._archive.open(name) as member:
            return member.read(_MOST_SMALL_FILE_BYTES)

    def _too_new(self) -> StartupError:
        return StartupError(f"{self._path} was made by a newer release of Sidecar Oracle: upgrade first.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        advice = "is damaged, cut short or not from `sidecar backup`"
        try:
            yield
        except (psycopg.DataError, psycopg.IntegrityError):
            # Postgres would quote the row.
            raise StartupError(f"{self._path} {advice} (a row cannot be read).") from None
        except _DAMAGE as error:
            raise StartupError(f"{self._path} {advice} ({str(error)[:120]}).") from None


@contextmanager
def opened_backup(path: Path) -> Iterator[Backup]:
    with explained(f"Cannot read {path}"):
        if path.exists() and not path.is_file():
            raise StartupError(f"{path} is not an ordinary file: name a file from `sidecar backup`.")
        file = path.open("rb")
    with file:
        yield Backup(path, file)
