import os
import resource
import shutil
import socket
import time
from types import SimpleNamespace
from uuid import uuid4

import psycopg
import pytest
import redis

from control_plane.storage.schema import migrate
from sidecar_oracle.deployment import with_node
from sidecar_oracle.doctor import database, examine
from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.model_server import ModelServer, error
from tests.support.server import API_KEY


@pytest.fixture
def doctor(monkeypatch, tmp_path, capsys):
    def doctor(folder=tmp_path, **settings):
        for name in [name for name in os.environ if name.startswith("SIDECAR_")]:
            monkeypatch.delenv(name)
        for name, value in settings.items():
            monkeypatch.setenv(f"SIDECAR_{name.upper()}", value)
        return examine(folder), capsys.readouterr().out

    return doctor


def test_having_no_model_is_no_fault_and_what_is_off_is_said(doctor):
    is_well, output = doctor()
    assert is_well
    assert "SIDECAR_MODEL is not set, so these are off: the oracle's coaching" in output


def test_each_model_gets_one_request(doctor):
    with ModelServer({"ready": True}) as model:
        is_well, output = doctor(**model.settings(), judge_model="gpt-4o-mini", critic_model="off")
    assert is_well
    assert sorted(request.model for request in model.requests) == ["gpt-4o-mini", "scripted"]
    assert "(oracle, distiller, caller) answered" in output
    assert "scripted has no price" in output
    assert "gpt-4o-mini has no price" not in output
    assert "Off for want of a model: proposed directives, and drafts of agents and scenarios." in output


def test_a_refused_key_is_a_fault_and_is_not_printed(doctor):
    with ModelServer(error(401, "Incorrect API key: sk-mistyped")) as model:
        is_well, output = doctor(**model.settings(), model_api_key="sk-mistyped")
    assert not is_well
    assert "HTTP 401: Incorrect API key: [key]" in output
    assert "Set SIDECAR_MODEL_API_KEY to" in output


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def faults(report):
    """Each line that is wrong, with its cure."""
    is_well, output = report
    lines = output.splitlines()
    found = [f"{line} {lines[at + 1]}" for at, line in enumerate(lines) if line.startswith("wrong")]
    assert is_well == (not found)
    return found


def only_fault(report, *words):
    [fault] = faults(report)
    assert all(each in fault for each in words), fault


def test_a_roles_own_model_is_cured_by_its_own_variable(doctor, closed_port):
    report = doctor(talker_model="any", talker_model_base_url=f"http://127.0.0.1:{closed_port}/v1")
    only_fault(report, "(talker) cannot be used", "correct SIDECAR_TALKER_MODEL_BASE_URL")


def test_a_misspelt_variable_is_a_fault_and_a_foreign_one_a_note(doctor):
    report = doctor(databse_url="postgresql://u:hunter2@db/x", service_host="db", cache_dir="/nowhere")
    only_fault(report, "SIDECAR_DATABSE_URL", "Rename it to SIDECAR_DATABASE_URL")
    assert " note  SIDECAR_SERVICE_HOST" in report[1]
    assert "CACHE_DIR" not in report[1] and "hunter2" not in report[1]


def test_an_invalid_setting_is_named(doctor):
    only_fault(doctor(secret_key="short"), "SIDECAR_SECRET_KEY: must have at least 32")


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://localhost:8700", "loopback or private"),
        ("https://10.0.0.4", "loopback or private"),
        ("http://sidecar.example.com", "plain http"),
        ("https://sidecar.example.com", None),
    ],
)
def test_a_public_address_that_platforms_cannot_use_is_noted(doctor, url, words):
    _, output = doctor(public_url=url)
    assert words in output if words else "SIDECAR_PUBLIC_URL" not in output


def test_the_machines_faults_are_named(doctor, monkeypatch, tmp_path):
    assert faults(doctor(tmp_path / "new")) == [] and not (tmp_path / "new").exists()
    (tmp_path / "file").touch()
    only_fault(doctor(tmp_path / "file" / "data"), "is not a folder", "--data-dir")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        only_fault(doctor(), "cannot be written", "Run as the owner")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**28, total=2**36))
    monkeypatch.setattr(resource, "getrlimit", lambda _: (1024, 1024))
    only_fault(report := doctor(), "0.2 GiB free of 64.0", "Free some space")
    assert "ulimit -n" in report[1]


def test_servers_that_are_down_are_both_named(doctor, closed_port):
    place = f"hunter2@127.0.0.1:{closed_port}"
    report = doctor(database_url=f"postgresql://me:{place}/x", redis_url=f"redis://:{place}")
    postgres, broker = faults(report)
    assert "Connection refused" in postgres and "Start it" in postgres
    assert "Redis does not answer" in broker and "hunter2" not in report[1]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    with private_postgres(folder) as postgres, private_redis(folder) as broker:
        migrate(postgres.url)
        yield SimpleNamespace(folder=folder, postgres=postgres.url, redis=broker.url)


@pytest.fixture
def site(servers, doctor):
    """A database of its own, with the schema and nothing in it."""
    name = f"d{uuid4().hex}"
    url = servers.postgres.replace("/postgres?", f"/{name}?")

    def sql(statement):
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement.replace("THIS", name))
            return cursor.fetchall() if cursor.description else None

    def examined(**settings):
        return doctor(**{"database_url": url, "redis_url": servers.redis, "secret_key": API_KEY} | settings)

    with psycopg.connect(servers.postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE postgres")
    return SimpleNamespace(url=url, sql=sql, examined=examined)


def running(roles, ahead=0, silent=0, age=3600):
    return (
        f"INSERT INTO processes (name, roles, clock_ahead, seen_at, started_at) VALUES ('{roles}',"
        f" '{{{roles}}}', {ahead}, now() - interval '{silent} s', now() - interval '{age} s');"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("harm", "finding", "cure"),
    [
        ("ALTER DATABASE THIS SET default_transaction_read_only = on", "read-only", "at the primary"),
        ("ALTER DATABASE THIS SET synchronous_commit = off", "can lose events", "synchronous_commit = on"),
        ("ALTER DATABASE THIS CONNECTION LIMIT 10", "only 10 connections", "Raise max_connections"),
        ("UPDATE alembic_version SET version_num = '0016'", "0016, older", "sidecar migrate"),
        ("UPDATE alembic_version SET version_num = '9999'", "newer release", "Upgrade Sidecar Oracle"),
        (running("api,scheduler") + running("worker", silent=60), "No worker", "`sidecar worker`"),
        (running("api,worker"), "No scheduler", "`sidecar scheduler`"),
        (running("api,worker,scheduler", ahead=-90), "90 s behind", "NTP"),
        (
            "INSERT INTO work VALUES (gen_random_uuid(), 'grade', 1, 0, now() - interval '5 min')",
            "Waiting grade jobs: 1",
            "add a worker",
        ),
    ],
)
def test_each_fault_of_a_deployment_is_named_with_its_cure(site, harm, finding, cure):
    site.sql(harm)
    only_fault(site.examined(), finding, cure)


@pytest.mark.slow
def test_a_worker_that_may_be_starting_is_no_fault(site):
    site.sql(running("api", age=2))
    assert faults(report := site.examined()) == [] and "on its way" in report[1]


@pytest.mark.slow
def test_an_empty_database_is_left_empty(site):
    site.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    assert faults(report := site.examined()) == [] and "The database is empty" in report[1]
    assert site.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


@pytest.mark.slow
def test_another_secret_key_is_named_and_no_key_is_written(site, tmp_path):
    assert faults(site.examined(secret_key="")) == faults(site.examined()) == []
    assert site.sql("SELECT * FROM wrapped_keys") == [] and list(tmp_path.iterdir()) == []
    with_node(tmp_path, lambda node: node.database.run("SELECT 1"))
    keys = site.sql("SELECT * FROM wrapped_keys")
    only_fault(site.examined(secret_key="x" * 32), "another key", "Set SIDECAR_SECRET_KEY")
    assert faults(site.examined(secret_key="x" * 32, previous_secret_key=API_KEY)) == []
    assert site.sql("SELECT * FROM wrapped_keys") == keys


@pytest.mark.slow
def test_this_machines_clock_is_set_against_the_databases(site, monkeypatch):
    monkeypatch.setattr(database, "time", SimpleNamespace(time=lambda: time.time() + 600))
    only_fault(site.examined(), "This machine's clock is 600 s ahead", "NTP")


@pytest.mark.slow
def test_a_wrong_name_or_password_is_told_from_a_server_that_is_down(site, servers):
    only_fault(site.examined(database_url=f"{site.url}&dbname=other"), '"other" does not exist', "createdb")
    [rules] = servers.folder.glob("postgres/*/pg_hba.conf")
    rules.write_text(f"local all desk scram-sha-256\n{rules.read_text()}")
    site.sql("CREATE ROLE desk LOGIN PASSWORD 'right'; SELECT pg_reload_conf()")
    report = site.examined(database_url=f"{site.url}&user=desk&password=hunter2")
    only_fault(report, "password authentication failed", "Correct the user and password")
    only_fault(
        site.examined(database_url=f"{site.url}&user=desk&password=right"), "permission denied", "owns"
    )


@pytest.mark.slow
def test_a_redis_that_is_missing_locked_or_full_is_named(site, servers):
    only_fault(site.examined(redis_url=""), "There is no Redis", "Set SIDECAR_REDIS_URL")
    with redis.from_url(servers.redis.replace("redis+socket", "unix")) as client:
        for name, value, usual, words in (
            ("requirepass", "x", "", "password"),
            ("maxmemory", 1, 0, "memory"),
        ):
            client.config_set(name, value)
            try:
                only_fault(site.examined(), "Redis", words)
            finally:
                client.config_set(name, usual)
