"""Postgres: whether it can be used, how it is set up, and its schema."""

import asyncio
import re
import time
from collections.abc import Iterator
from typing import Any

import psycopg
from alembic.script import ScriptDirectory

from control_plane.storage.database import Unavailable, connection_options
from control_plane.storage.key_ring import WrongSecret, ring_in
from control_plane.storage.schema import alembic_config
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.doctor import processes
from sidecar_oracle.doctor.check import Check
from sidecar_oracle.private.binaries import OLDEST_POSTGRES
from sidecar_oracle.private.errors import StartupError

Connection = psycopg.Connection[tuple[Any, ...]]

# What one busy process may hold: both of its pools, and its listeners.
_CONNECTIONS_OF_A_PROCESS = 25
_PROCESSES_OF_A_SERVER = 3
# The first that libpq's text fits.
_CURES = {
    r"password|role .* does not exist": "Correct the user and password in SIDECAR_DATABASE_URL.",
    r"database .* does not exist": "Create it with `createdb`, or correct its name in SIDECAR_DATABASE_URL.",
    r"too many|slots are reserved": "Raise max_connections, or stop some of its other clients.",
    r"pg_hba": "Allow this machine and user in its pg_hba.conf, or add ?sslmode=require to the URL.",
    r"starting up|shutting down|recovery": "Wait for it to start, and read its own log if that lasts.",
    r"permission denied for": "Connect as the user who owns the database and its tables.",
    r"resolve|translate": "Correct the host in SIDECAR_DATABASE_URL. Percent-encode an @ in the password.",
    r"statement timeout": "Let a migration or a long transaction end, and run this again.",
    r"": "Start it, or correct the host and port in SIDECAR_DATABASE_URL.",
}


def checks(deployment: Deployment) -> Iterator[Check]:
    if deployment.settings.database_url is None:
        yield Check(
            "note", "No database is running.", f"`sidecar serve` starts one in {deployment.data_dir}."
        )
        return
    url = deployment.settings.database_url.get_secret_value()
    try:
        options = connection_options(url)
    except psycopg.ProgrammingError:
        cure = "Write it as postgresql://USER:PASSWORD@HOST:5432/NAME, with the password percent-encoded."
        yield Check("wrong", "SIDECAR_DATABASE_URL is not a valid Postgres URL.", cure)
        return
    try:
        with psycopg.connect(**options, autocommit=True) as connection:
            connection.execute("SET statement_timeout = '4s'")
            yield from _server(connection)
            yield (schema := _schema(connection))
            if schema.verdict != "ok":
                return
            yield _secret(connection, deployment)
        yield from asyncio.run(processes.checks(url))
    except (psycopg.Error, Unavailable) as error:
        text = " ".join(str(error.__cause__ or error).splitlines()[0].split()).rpartition("failed: ")[2]
        cure = next(cure for words, cure in _CURES.items() if re.search(words, text))
        yield Check("wrong", f"Postgres cannot be used: {text}", cure)


def _server(connection: Connection) -> Iterator[Check]:
    setting: dict[str, str] = dict(connection.execute("SELECT name, setting FROM pg_settings").fetchall())
    yield Check("ok", f"Postgres {setting['server_version']} answers.")
    if connection.info.server_version // 10_000 < OLDEST_POSTGRES:
        yield Check("wrong", "That is too old.", f"Upgrade it to Postgres {OLDEST_POSTGRES} or later.")
    if setting["transaction_read_only"] == "on":
        cure = "Point SIDECAR_DATABASE_URL at the primary, or turn default_transaction_read_only off."
        yield Check("wrong", "The database is read-only, so no event can be stored.", cure)
    if setting["server_encoding"] != "UTF8":
        finding = f"The database's encoding is {setting['server_encoding']}, which cannot hold all speech."
        yield Check("wrong", finding, "Use one made with `createdb --encoding UTF8 --template template0`.")
    for name in ("fsync", "synchronous_commit"):
        if setting[name] == "off":
            cure = f"Set {name} = on, in postgresql.conf or wherever this role or database overrides it."
            yield Check("wrong", f"{name} is off, so a crash can lose events that were acknowledged.", cure)
    if setting["autovacuum"] == "off":
        yield Check(
            "note", "autovacuum is off, so the queues of work will slow down.", "Set autovacuum = on."
        )
    yield from _connections(connection, int(setting["max_connections"]))
    yield from _clock(connection)


def _connections(connection: Connection, most: int) -> Iterator[Check]:
    [(used, own_limit)] = connection.execute(
        "SELECT count(*), (SELECT min(most) FROM ("
        "  SELECT rolconnlimit FROM pg_roles WHERE rolname = current_user"
        "  UNION SELECT datconnlimit FROM pg_database WHERE datname = current_database()"
        ") AS limits (most) WHERE most >= 0) FROM pg_stat_activity WHERE datname IS NOT NULL"
    )
    allowed = most if own_limit is None else min(most, own_limit)
    cure = (
        f"Raise max_connections, and any limit of the role or database, to {_CONNECTIONS_OF_A_PROCESS} "
        "for each process. A worker is two."
    )
    if allowed < _CONNECTIONS_OF_A_PROCESS:
        yield Check("wrong", f"Postgres allows only {allowed} connections.", cure)
    elif allowed < _CONNECTIONS_OF_A_PROCESS * _PROCESSES_OF_A_SERVER:
        yield Check(
            "note", f"Postgres allows only {allowed} connections, which a busy hour can use up.", cure
        )
    elif used > 0.8 * most:
        yield Check("note", f"{used} of Postgres's {most} connections are in use.", cure)


def _clock(connection: Connection) -> Iterator[Check]:
    before = time.time()
    [(theirs,)] = connection.execute("SELECT extract(epoch FROM clock_timestamp())::float8")
    # The query's own time is no fault of the clock's.
    ahead = min(max(theirs, before), time.time()) - theirs
    yield from processes.clock("This machine", ahead)


def _schema(connection: Connection) -> Check:
    scripts = ScriptDirectory.from_config(alembic_config())
    try:
        [(revision,)] = connection.execute("SELECT max(version_num) FROM alembic_version")
    except psycopg.errors.UndefinedTable:
        revision = None
    if revision == (head := scripts.get_current_head()):
        return Check("ok", "The schema is current.")
    if revision is None:
        [(may_create,)] = connection.execute("SELECT has_schema_privilege(current_schema(), 'CREATE')")
        if not may_create:
            cure = "Make it the database's owner, or GRANT CREATE ON SCHEMA public to it."
            return Check("wrong", "The database is empty, and this user may not create tables.", cure)
        return Check("note", "The database is empty.", "`sidecar migrate`, or the first start, sets it up.")
    if revision in {script.revision for script in scripts.walk_revisions()}:
        return Check(
            "wrong", f"The schema is {revision}, older than this release's {head}.", "Run `sidecar migrate`."
        )
    cure = "Upgrade Sidecar Oracle here, or restore a backup from before the upgrade."
    return Check("wrong", f"The schema is {revision}, from a newer release than this one's {head}.", cure)


def _secret(connection: Connection, deployment: Deployment) -> Check:
    stored = [wrapped for (wrapped,) in connection.execute("SELECT wrapped FROM wrapped_keys")]
    if not stored:
        return Check("ok", "Nothing is encrypted yet.")
    try:
        ring_in(stored, deployment.known_secrets())
    except StartupError as error:
        return Check("wrong", str(error), "Run as the user who runs the server, or set SIDECAR_SECRET_KEY.")
    except WrongSecret:
        return Check(
            "wrong",
            "The database's secrets are encrypted with another key.",
            "Set SIDECAR_SECRET_KEY to the other nodes' value, or to the first data folder's secret.key.",
        )
    return Check("ok", "The secret key opens the agents' secrets.")
