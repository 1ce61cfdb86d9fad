import re
import shutil
import tomllib

import pytest

from tests.manual.pages import ROOT, shows
from tests.manual.reader import Reader
from tests.support.server import Server


@pytest.mark.slow
@shows("CONTRIBUTING.md", adapter="class Acme(", wire="class AcmeWire", checking="-k acme")
def test_the_steps_give_a_working_platform(server, tmp_path, monkeypatch, adapter, wire, checking):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for folder in (*project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"], "tests", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    reader = Reader(server, tmp_path)

    reader.save("adapters/acme.py", adapter.text)
    registry = reader.read("adapters/registry.py").replace("Generic(),", "Generic(), Acme(),")
    reader.save("adapters/registry.py", registry.replace("\n_ALL", "from adapters.acme import Acme\n_ALL", 1))
    reader.save("tests/adapters/wires/acme.py", wire.text)
    reader.save("docs/platforms/acme.md", "# Acme\n")

    assert int(re.search(r"(\d+) passed", reader.run(checking))[1]) >= 10
    assert "[Acme](acme.md)" in reader.read("docs/platforms/README.md")
    with Server(tmp_path) as changed:
        agent = changed.agent("acme")
        agent.send({"call": "c1", "event": "tool", "id": "t1", "name": "book_table"})
        reply = agent.send({"call": "c1", "event": "result", "id": "t1", "result": {"ok": False}})
    assert "failed" in reply["whispers"][0]["message"]["note"]
