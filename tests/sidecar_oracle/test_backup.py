"""`sidecar backup` and `sidecar restore`, with real servers."""

import asyncio
import errno
import json
import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from zipfile import ZipFile

import psycopg
import pytest
from alembic import command
from typer.testing import CliRunner

from control_plane.storage.schema import alembic_config, connected
from reducer.decisions import Decision
from reducer.events import WhisperIssued
from sidecar_oracle.cli import app
from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.servers import private_postgres
from tests.support import memory_runs
from tests.support.calls import CLAIM, agent_says, caller, delivery
from tests.support.campaigns import Campaign
from tests.support.erasing import call_from, erase, files_holding, plain_recording, unique_number, unique_word
from tests.support.second_node import append, second_node
from tests.support.server import Server, environment
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

AUDIO = bytes(range(256)) * 40
AWKWARD = "Tab\there, a \\N, a \\. and ünïcode 🙂\nover two lines."


def run(*arguments, folder, **settings):
    """What the command prints. It runs in this process, to spare a start for each of many.

    An API key would open the database too, so it has none. A browser may hold this thread's event loop.
    """
    settings = environment(data_dir=folder / "data", api_key=None, **settings)
    with patch.dict(os.environ, settings, clear=True), ThreadPoolExecutor(1) as thread:
        invoking = thread.submit(CliRunner().invoke, app, [*map(str, arguments)], catch_exceptions=False)
        assert invoking.result().exit_code == 0
    return invoking.result().stdout


def refusal(*arguments, folder, **settings):
    with pytest.raises(StartupError) as refused:
        run(*arguments, folder=folder, **settings)
    return str(refused.value)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A deployment that was backed up, with and without its key, while it took calls. It is stopped now."""
    made = SimpleNamespace(folder=tmp_path_factory.mktemp("source"), erased=unique_word())
    made.keyed, made.keyless = made.folder / "keyed.zip", made.folder / "keyless.zip"
    with Server(made.folder) as server, ThreadPoolExecutor(1) as thread:
        made.agent = agent = server.agent()
        made.call_id = call_from(agent, unique_number(), caller(AWKWARD), name="whole")
        plain_recording(server, made.call_id, AUDIO)
        eventually(lambda: server.sql("SELECT 1 FROM recordings WHERE sealed_key IS NOT NULL"))
        made.call = agent.graded("whole")
        call_from(agent, number := unique_number(), caller(made.erased))
        erase(server, number)
        made.campaign = Campaign(server.agent("factory"), [unique_number()])
        server.sql("UPDATE campaigns SET status = 'running', next_dial_at = now() + interval '1 day'")
        backing_up = thread.submit(server.run, "backup", made.keyless)
        while not backing_up.done():
            agent.send(delivery(caller(unique_word()), call_id="busy"))
            time.sleep(0.05)
        made.said = backing_up.result().stdout
        made.while_running = refusal("restore", made.keyless, "--replace", folder=made.folder)
        agent.send(delivery(caller("Hello."), call_id="live"))
        thread.submit(asyncio.run, leave_a_whisper_waiting(server, agent)).result()
    run("backup", made.keyed, "--with-key", folder=made.folder)
    return made


async def leave_a_whisper_waiting(server, agent):
    """It would go out in the reply to the call's next webhook."""
    note = Decision(
        kind="preamble", source="directive", reason="r", subject="s", text="Stale.", ttl_seconds=3600
    )
    async with second_node(server) as node:
        state = await append(node, agent, WhisperIssued(whisper_id="w1", decision=note), call_id="live")
    assert state.waiting == ("w1",)


def rewritten(original, path, change):
    with ZipFile(original) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_a_backup_is_private_and_holds_the_key_only_when_told(source):
    key = (source.folder / "data" / "secret.key").read_bytes().strip()
    for file, has_key in ((source.keyed, True), (source.keyless, False)):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        with ZipFile(file) as archive:
            assert any(key in archive.read(name) for name in archive.namelist()) is has_key
    assert "holds no secret key" in source.said
    assert list(source.folder.glob(".*")) == []


def test_a_new_machine_serves_all_that_was_stored_and_repeats_nothing(source, tmp_path):
    assert "now paused: 1" in run("restore", source.keyed, folder=tmp_path)
    assert files_holding(source.folder / "data", source.erased) != []
    assert files_holding(tmp_path, source.erased) == []
    with Server(tmp_path, api_key=None) as server:
        agent = source.agent.via(server)
        assert agent.call("whole") == source.call
        assert server.api.get(f"/v1/calls/{source.call_id}/recording").content == AUDIO
        assert server.api.get(source.campaign.url).json()["status"] == "paused"

        assert "Stale." not in str(agent.send(delivery(agent_says(CLAIM), call_id="live")))
        cut_off = agent.graded("live")
        assert [each["status"] for each in cut_off["whispers"]] == ["failed"]
        assert "unbacked_claim" not in cut_off["finding_kinds"]

        call_from(agent, None, name="new")
        agent.graded("new")
        assert server.sql("SELECT count(*) - count(DISTINCT id) FROM raw_inputs") == [(0,)]
        with pytest.raises(psycopg.Error, match="append-only"):
            server.sql("DELETE FROM events")
        actions = {each["action"] for each in server.api.get("/v1/audit").json()["data"]}
        assert {"database.backup", "database.restore"} <= actions


def test_one_made_under_traffic_is_of_one_moment_and_needs_the_key(source, tmp_path):
    assert "secret.key" in refusal("restore", source.keyless, folder=tmp_path)
    shutil.copy(source.folder / "data" / "secret.key", tmp_path / "data")
    run("restore", source.keyless, folder=tmp_path)
    with private_postgres(tmp_path / "data") as postgres, psycopg.connect(postgres.url) as connection:
        ends = connection.execute(
            "SELECT last_seq, count(*) FROM calls JOIN events ON call_id = id GROUP BY id"
        ).fetchall()
    assert len(ends) == 2 and all(last == count for last, count in ends)


def test_what_cannot_be_restored_leaves_the_database_as_it_was(source, tmp_path):
    def newer(name, content):
        return json.dumps(json.loads(content) | {"schema": "9999"}) if name == "manifest.json" else content

    def shorter(name, content):
        return content.partition(b"\n")[2] if name == "tables/events" else content

    (cut := tmp_path / "cut.zip").write_bytes(source.keyed.read_bytes()[:-100])
    folder, version = source.folder, source.folder / "data" / "postgres" / "data" / "PG_VERSION"
    before = (version.stat().st_ino, sorted(path.name for path in (folder / "data").iterdir()))
    assert "in use" in source.while_running
    assert "--replace" in refusal("restore", source.keyed, folder=folder)
    for file, cause in (
        (cut, "cut short"),
        (rewritten(source.keyed, tmp_path / "newer.zip", newer), "newer release"),
        (rewritten(source.keyed, tmp_path / "shorter.zip", shorter), "events has"),
    ):
        assert cause in refusal("restore", file, "--replace", folder=folder)
    assert (version.stat().st_ino, sorted(path.name for path in (folder / "data").iterdir())) == before


def test_a_cluster_that_was_moved_aside_by_hand_is_kept(source, tmp_path):
    (broken := tmp_path / "data" / "postgres" / "data.broken").mkdir(parents=True)
    (broken / "rows").write_text("All since the backup.")
    said = run("restore", source.keyed, folder=tmp_path)
    [kept] = (tmp_path / "data").glob("replaced-*/postgres/data.broken/rows")
    assert str(kept.parents[2]) in said


def test_a_failure_at_the_last_step_puts_the_old_database_and_key_back(source, tmp_path):
    data, rename = tmp_path / "data", Path.rename
    (data / "postgres" / "data").mkdir(parents=True)
    (data / "secret.key").write_text("the old key\n")

    def failing(path, target):
        if path.parts[-2:] == ("restore.partial", "postgres"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return rename(path, target)

    with patch.object(Path, "rename", failing):
        assert "No space left" in refusal("restore", source.keyed, "--replace", folder=tmp_path)
    assert sorted(path.name for path in data.iterdir()) == ["postgres", "secret.key", "sidecar.lock"]
    assert (data / "postgres" / "data").is_dir()
    assert (data / "secret.key").read_text() == "the old key\n"


def test_an_older_schema_is_backed_up_as_it_is_and_upgraded_when_restored(tmp_path):
    data, file = tmp_path / "data", tmp_path / "old.zip"
    with private_postgres(data) as postgres, connected(postgres.url) as connection:
        command.upgrade(alembic_config(connection), "0016")
        connection.exec_driver_sql("INSERT INTO accounts (id, name) VALUES (gen_random_uuid(), 'clinic')")
        connection.exec_driver_sql(
            "INSERT INTO memory_evaluations (id, account_id, summary, report)"
            " SELECT id, id, '{}', %s FROM accounts",
            (json.dumps(memory_runs.as_first_released(memory_runs.run())),),
        )
    (data / "secret.key").write_text("k" * 43)
    run("backup", file, folder=tmp_path)
    run("restore", file, "--replace", folder=tmp_path)
    [replaced] = data.glob("replaced-*")
    assert (replaced / "secret.key").read_text().strip() == "k" * 43
    for folder, is_old in ((replaced, True), (data, False)):
        with private_postgres(folder) as postgres, psycopg.connect(postgres.url) as connection:
            found = connection.execute("SELECT name, version_num = '0016' FROM accounts, alembic_version")
            assert found.fetchall() == [("clinic", is_old)]
            if not is_old:
                assert connection.execute("SELECT quoted_calls FROM memory_evaluations").fetchall() == [
                    (["clinic-1"],)
                ]


def test_a_folder_with_no_database_and_a_database_of_ones_own_are_explained(tmp_path):
    file = tmp_path / "backup.zip"
    assert "no database in" in refusal("backup", file, folder=tmp_path)
    assert "pg_dump" in refusal("backup", file, folder=tmp_path, database_url="postgresql://127.0.0.1:9/ours")
    assert list(tmp_path.iterdir()) == []
