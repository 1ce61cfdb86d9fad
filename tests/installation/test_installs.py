"""The two packages as a user gets them. Any two of source, Python and user meet in some case."""

import shutil
import tomllib
from zipfile import ZipFile

import pytest

from tests.support.installing import ROOT, identity, succeed
from tests.support.server import API_KEY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

OLDEST_LIBRARIES = ("httpx==0.24.0", "websockets==13.0")


@pytest.mark.parametrize(
    ("source", "python", "user"),
    [
        ("wheel", "3.11", "root"),
        ("wheel", "3.13", "ordinary"),
        ("git", "3.11", "ordinary"),
        ("git", "3.13", "root"),
    ],
)
def test_the_server_runs_the_demo(workshop, source, python, user):
    identity(user)
    scripts = workshop.install("server", source, python)

    shown = workshop.run(user, scripts / "sidecar", "demo")

    assert "on deterministic_score: promoted" in shown and "sidecar demo --serve" in shown
    assert "up to date" in workshop.run(user, scripts / "python", "-m", "sidecar_oracle", "migrate")


@pytest.mark.parametrize(
    ("source", "python", "user", "installer"),
    [
        ("wheel", "3.11", "ordinary", ["pip"]),
        ("wheel", "3.13", "root", ["uv"]),
        ("git", "3.11", "root", ["uv"]),
        ("git", "3.13", "ordinary", ["pip"]),
        ("sdist", "3.10", "ordinary", ["uv", *OLDEST_LIBRARIES]),
    ],
)
def test_the_client_carries_a_whisper(workshop, server, source, python, user, installer):
    identity(user)
    scripts = workshop.install("client", source, python, *installer)
    examples = shutil.copytree(workshop.repository / "examples" / "client", scripts.parent / "examples")

    settings = {"SIDECAR_URL": server.url, "SIDECAR_API_KEY": API_KEY}
    assert "whisper (" in workshop.run(user, scripts / "python", examples / "socket_tee.py", **settings)
    installed = succeed("uv", "pip", "freeze", "--python", scripts / "python", cwd=scripts)
    assert "httpx" in installed and "pydantic" not in installed


@pytest.mark.parametrize(("package", "folder"), [("server", ""), ("client", "client")])
def test_a_wheel_holds_every_file_of_its_packages_and_nothing_else(workshop, package, folder):
    project = workshop.repository / folder
    settings = tomllib.loads((project / "pyproject.toml").read_text())
    packages = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    with ZipFile(workshop.requirement(package, "wheel")) as wheel:
        names = set(wheel.namelist())
        about = {name.partition("/")[2]: wheel.read(name) for name in names if ".dist-info/" in name}

    tracked = succeed("git", "ls-files", "-z", *packages, cwd=project).strip("\0").split("\0")
    assert {name for name in names if ".dist-info/" not in name} == set(tracked)
    assert {each.parent.name for each in project.glob("*/__init__.py")} <= {*packages, "tests", "training"}
    assert about["licenses/LICENSE"] == (ROOT / "LICENSE").read_bytes()
    assert (project / "README.md").read_bytes() in about["METADATA"]
