"""Bringing a database's schema up to this release's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from time import sleep

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from psycopg.errors import DeadlockDetected, LockNotAvailable
from sqlalchemy import Connection, NullPool, create_engine, text
from sqlalchemy.exc import OperationalError

from control_plane.storage.database import connection_options

logger = logging.getLogger(__name__)

MIGRATION_LOCK = 0x51DECA5

_POLL_SECONDS = 0.1
_QUIET_POLLS = 30
# While an upgrade queues for a table, every query of that table queues behind it. So it soon steps aside.
# It waits past the one second after which Postgres cancels an autovacuum that is in the way.
_TABLE_WAIT = "2s"
_PAUSES = (0.5, 1, 2)


class WrongSchema(Exception):
    pass


def migrate(url: str, *, may_upgrade: bool = True) -> None:
    """All of the upgrade or none, and safe from several nodes at once. An empty database is always set up."""
    with connected(url) as connection:
        # A role's own limits suit its queries, and would cut a long upgrade short.
        connection.execute(text("SET LOCAL statement_timeout = 0"))
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        _take_turn(connection)
        config = alembic_config(connection)
        scripts = ScriptDirectory.from_config(config)
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision == (head := scripts.get_current_head()):
            return
        if revision is not None and revision not in {script.revision for script in scripts.walk_revisions()}:
            raise WrongSchema(
                "The database was written by a newer release of Sidecar Oracle: upgrade. "
                f"Its schema is {revision}, and this release's is {head}."
            )
        if revision is not None and not may_upgrade:
            raise WrongSchema("The database's schema is out of date: run `sidecar migrate`.")
        _upgrade(connection, config)


@contextmanager
def connected(url: str) -> Iterator[Connection]:
    # At a stricter level, a node that had waited for its turn would not see what was done meanwhile.
    engine = create_engine(
        "postgresql+psycopg://",
        connect_args=connection_options(url),
        poolclass=NullPool,
        isolation_level="READ COMMITTED",
    )
    with engine.begin() as connection:
        yield connection


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:.")
    return config


def _take_turn(connection: Connection) -> None:
    """For as long as another node's upgrade takes. Its lock goes with it if it dies."""
    for polls in count():
        if connection.scalar(text("SELECT pg_try_advisory_xact_lock(:lock)"), {"lock": MIGRATION_LOCK}):
            return
        if polls == _QUIET_POLLS:
            logger.warning("Another process is migrating the database. Waiting for it to finish.")
        sleep(_POLL_SECONDS)


def _upgrade(connection: Connection, config: Config) -> None:
    connection.execute(text(f"SET LOCAL lock_timeout = '{_TABLE_WAIT}'"))
    for pause in (0, *_PAUSES):
        sleep(pause)
        try:
            with connection.begin_nested():
                command.upgrade(config, "head")
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable | DeadlockDetected):
                raise
        else:
            return
    raise WrongSchema(
        "Another session holds a table that the upgrade must change, so nothing was changed. "
        "Let a backup or a long query end, or stop the other nodes, and run `sidecar migrate` again."
    )
