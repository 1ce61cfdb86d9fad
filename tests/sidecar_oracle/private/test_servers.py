import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

import sidecar_oracle
from sidecar_oracle.private.binaries import postgres_programs, redis_program
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.fetch import cache_dir
from sidecar_oracle.private.folder import hold_data_dir
from sidecar_oracle.private.servers import private_postgres, private_redis, running_urls

pytestmark = pytest.mark.slow

OWNER = """
import sys
from sidecar_oracle.private.folder import hold_data_dir
from sidecar_oracle.private.servers import private_postgres, private_redis
with hold_data_dir(sys.argv[1]) as folder, private_postgres(folder) as database, private_redis(folder):
    print(database.url)
    input()
"""


def run(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchone()[0]


def ping(url):
    with redis.Redis.from_url(url.replace("redis+socket", "unix")) as client:
        return client.ping()


@pytest.mark.parametrize("name", ["data", 'it\'s "odd", $é & 100% #1?/' + "long" * 40], ids=["plain", "odd"])
def test_data_is_kept_across_restarts_in_a_closed_folder(tmp_path, name):
    tmp_path.chmod(0o700)
    folder = tmp_path / name
    with private_postgres(folder) as database, private_redis(folder) as broker:
        run(database.url, "create table kept as select 'é' as word")
        assert ping(broker.url)
        assert running_urls(folder) == (database.url, broker.url)
        for server in (database, broker):
            assert psutil.Process(server.pid).net_connections("tcp") == []
    assert running_urls(folder) == (None, None)
    with private_postgres(folder) as database:
        assert run(database.url, "select word from kept") == "é"
    assert tmp_path.stat().st_mode & 0o777 == folder.stat().st_mode & 0o777 == 0o700


def test_servers_come_back_at_the_same_url_after_a_stop_or_a_crash(tmp_path, processes):
    with private_postgres(tmp_path) as database, private_redis(tmp_path) as broker:
        for server in (database, broker):
            server.stop()
        assert running_urls(tmp_path) == (None, None)
        for server in (database, broker):
            server.start()
        run(database.url, "create table kept as select 1 as one")
        crashed = [database.pid, broker.pid]
        for pid in crashed:
            os.kill(pid, signal.SIGKILL)
        processes.wait_until_gone(crashed)

        def answers():
            try:
                return ping(broker.url) and run(database.url, "select one from kept") == 1
            except (psycopg.OperationalError, redis.ConnectionError):
                return False

        processes.wait_until(answers)


def test_kill_9_leaves_no_process_and_a_restart_straight_after_has_the_data(tmp_path, processes):
    owner, url = processes.start(OWNER, tmp_path)
    run(url, "create table kept as select 1 as one")
    with psycopg.connect(url) as unfinished:
        unfinished.execute("update kept set one = 2")
        family = processes.descendants(owner.pid)
        assert len(family) > 4
        owner.kill()
        with (
            hold_data_dir(tmp_path),
            private_postgres(tmp_path) as database,
            private_redis(tmp_path) as broker,
        ):
            assert run(database.url, "select one from kept") == 1
            assert ping(broker.url)
        unfinished.close()
    processes.wait_until_gone(family)


def test_leftovers_of_a_power_cut_are_cleared_and_a_real_fault_is_one_line(tmp_path):
    cluster = tmp_path / "postgres" / "data"
    (tmp_path / "postgres/data.new/half-made").mkdir(parents=True)
    with private_postgres(tmp_path):
        _, *rest = (cluster / "postmaster.pid").read_text().splitlines()
    (cluster / "postmaster.pid").write_text("\n".join(["junk", *rest]))
    with private_postgres(tmp_path) as database:
        assert run(database.url, "select 1") == 1

    with (cluster / "postgresql.conf").open("a") as settings:
        settings.write("shared_buffers = nonsense\n")
    with (
        pytest.raises(StartupError, match=r"^Postgres did not start: .*FATAL.*server\.log\)\.$"),
        private_postgres(tmp_path),
    ):
        pass
    (cluster / "PG_VERSION").unlink()
    with pytest.raises(StartupError, match="no valid PG_VERSION"), private_postgres(tmp_path):
        pass
    assert (cluster / "base").is_dir()


def test_postgres_ignores_our_environment_and_logs_no_row(tmp_path, monkeypatch):
    monkeypatch.setenv("PGPORT", "1")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    with private_postgres(tmp_path) as database:
        assert run(database.url, "select extract(timezone from now())") == 0
        with pytest.raises(psycopg.DataError):
            run(database.url, "select 'what the caller said'::int")
    assert "ready to accept" in database.log.read_text()
    assert "caller" not in database.log.read_text()


def python_for(user):
    for python in (sys.executable, "/usr/bin/python3"):
        try:
            subprocess.run([python, "-c", "from typing import Self"], check=True, cwd="/", **user)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    pytest.skip("no Python that an ordinary user can run")


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_an_ordinary_user_gets_servers_too(processes):
    nobody = pwd.getpwnam("nobody")
    user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    python = python_for(user)
    programs = [postgres_programs(None, (nobody.pw_uid, nobody.pw_gid)), redis_program().parent]
    environment = {"PATH": os.pathsep.join(map(str, programs)), "SIDECAR_CACHE_DIR": str(cache_dir())}
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        shutil.copytree(Path(sidecar_oracle.__file__).parent, Path(home, "sidecar_oracle"))
        for path in (Path(home), *Path(home).rglob("*")):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        owner, url = processes.start(OWNER, "data", python=python, cwd=home, env=environment, **user)
        assert run(url, "select 1") == 1
        with (
            pytest.raises(StartupError, match="belongs to another user"),
            private_postgres(Path(home, "data")),
        ):
            pass
        family = processes.descendants(owner.pid)
        owner.kill()
        processes.wait_until_gone(family)
