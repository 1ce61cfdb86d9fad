"""Bringing a database's schema up to this release's."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool, create_engine, text

from control_plane.storage.database import connection_options

_MIGRATION_LOCK = 0x51DECA5


class WrongSchema(Exception):
    pass


def migrate(url: str, *, may_upgrade: bool = True) -> None:
    """Safe to run from several nodes at once. An empty database is always set up."""
    with connected(url) as connection:
        connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _MIGRATION_LOCK})
        config = alembic_config(connection)
        scripts = ScriptDirectory.from_config(config)
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision == scripts.get_current_head():
            return
        if revision is not None and revision not in {script.revision for script in scripts.walk_revisions()}:
            raise WrongSchema("The database was written by a newer release of Sidecar Oracle: upgrade.")
        if revision is not None and not may_upgrade:
            raise WrongSchema("The database's schema is out of date: run `sidecar migrate`.")
        connection.execute(text("SET LOCAL lock_timeout = '10s'"))
        command.upgrade(config, "head")


@contextmanager
def connected(url: str) -> Iterator[Connection]:
    engine = create_engine("postgresql+psycopg://", connect_args=connection_options(url), poolclass=NullPool)
    with engine.begin() as connection:
        yield connection


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:.")
    return config
