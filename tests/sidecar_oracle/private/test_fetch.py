"""The real installer, against a channel on disk that holds one stand-in package."""

import hashlib
import io
import json
import os
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sidecar_oracle.private.binaries import FETCHED_VALKEY, postgres_programs, redis_program
from sidecar_oracle.private.errors import StartupError

PROGRAM = "bin/valkey-server"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    index = {"name": "valkey-server", "version": f"{FETCHED_VALKEY}.0", "build": "0", "build_number": 0}
    index |= {"depends": [], "subdir": "noarch"}
    files = {
        "info/index.json": json.dumps(index),
        "info/files": PROGRAM,
        "info/paths.json": json.dumps(
            {"paths_version": 1, "paths": [{"_path": PROGRAM, "path_type": "hardlink"}]}
        ),
        PROGRAM: "#!/bin/sh\necho stand-in\n",
    }
    channel = tmp_path / "channel"
    archive = channel / "noarch" / f"valkey-server-{FETCHED_VALKEY}.0-0.tar.bz2"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w:bz2") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content.encode()))
    index["sha256"] = hashlib.sha256(archive.read_bytes()).hexdigest()
    (channel / "noarch/repodata.json").write_text(json.dumps({"packages": {archive.name: index}}))
    monkeypatch.setenv("SIDECAR_CONDA_CHANNEL", channel.as_uri())
    monkeypatch.setenv("SIDECAR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "cache"


def put_on_path(name, version_line):
    folder = Path(os.environ["PATH"])
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\necho '{version_line}'\n")
    (folder / name).chmod(0o755)
    return folder / name


def test_a_program_is_fetched_once_even_by_two_at_a_time_over_an_interrupted_fetch(cache, capsys):
    leftover = cache / f"valkey-server-{FETCHED_VALKEY}" / "half-written"
    leftover.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: redis_program(), range(2))
    assert first == second == redis_program()
    assert subprocess.check_output([first]) == b"stand-in\n"
    assert capsys.readouterr().err.count("Fetching") == 1
    assert not leftover.exists()


def test_the_machines_redis_is_preferred_unless_it_is_too_old(cache):
    own = put_on_path("redis-server", "Redis server v=7.0.15")
    assert redis_program() == own
    put_on_path("redis-server", "Redis server v=5.0.7")
    assert redis_program().is_relative_to(cache)


def test_a_data_folder_gets_its_own_major_version_or_one_line_of_advice(cache):
    put_on_path("initdb", "")
    folder = put_on_path("postgres", "postgres (PostgreSQL) 98.1").parent
    assert postgres_programs(None, None) == postgres_programs(98, None) == folder
    with pytest.raises(
        StartupError, match=r"^Cannot fetch postgresql 97.*install Postgres 97, which made"
    ) as error:
        postgres_programs(97, None)
    assert "\n" not in str(error.value)
    assert not (cache / "postgresql-97").exists()
