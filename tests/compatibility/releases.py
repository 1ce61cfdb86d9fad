"""The checked-in record of each release, in a folder named for its schema."""

import gzip
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import psycopg

from sidecar_oracle.private.binaries import postgres_programs

FOLDER = Path(__file__).with_name("releases")

# psql's own commands, and settings that only some versions of Postgres have.
_NOT_PORTABLE = ("\\restrict", "\\unrestrict", "SET transaction_timeout")


@dataclass(frozen=True)
class Release:
    schema: str

    @property
    def folder(self):
        return FOLDER / self.schema

    def read(self, name):
        return json.loads(self._read(f"{name}.json"))

    def write(self, name, value):
        self._write(f"{name}.json", json.dumps(value, indent=1, ensure_ascii=False))

    def dump(self, url):
        with psycopg.connect(url) as connection:
            programs = postgres_programs(connection.info.server_version // 10000, None)
        command = [programs / "pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=100", url]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode().split("\n")
        self._write("data.sql", "\n".join(line for line in lines if not line.startswith(_NOT_PORTABLE)))

    def restore(self, server_url):
        """Into a new database, whose URL it gives."""
        url = new_database(server_url)
        with psycopg.connect(url) as connection:
            connection.execute(self._read("data.sql"))
        return url

    def _read(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes()).decode()

    def _write(self, name, text):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{name}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def releases():
    """Oldest first."""
    return [Release(folder.name) for folder in sorted(FOLDER.glob("[0-9]*"))]


def new_database(server_url):
    name = f"test_{uuid4().hex}"
    query(server_url, f"CREATE DATABASE {name}")
    return server_url.replace("/postgres?", f"/{name}?", 1)


def query(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


def row_counts(url):
    tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    counts = " UNION ALL ".join(f"SELECT '{table}', count(*) FROM \"{table}\"" for (table,) in tables)
    return dict(query(url, counts))
