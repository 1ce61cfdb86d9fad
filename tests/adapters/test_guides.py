import ast
import re
from pathlib import Path

import msgspec
import pytest

from adapters.base import Adapter
from adapters.registry import ADAPTERS

MANUAL = Path(__file__).parents[2] / "docs"

every_adapter = pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)


@every_adapter
def test_it_has_a_guide_of_its_own_with_a_checklist_for_each_way(adapter):
    ways = vars(type(adapter))["guide"].ways
    assert len({way.id for way in ways}) == len(ways) > 0
    assert all(way.steps and way.checklist for way in ways)


@every_adapter
def test_the_guide_asks_for_just_the_secrets_and_options_that_are_used(adapter):
    used = {
        "provider_api_key": adapter.api is not None,
        "webhook_secret": type(adapter).verify is not Adapter.verify,
    }
    assert {each.name for each in adapter.guide.secrets} == {name for name in used if used[name]}
    assert sorted(each.name for each in adapter.guide.options) == sorted(
        adapter.options_type.__struct_fields__
    )


@every_adapter
def test_every_name_that_the_guide_gives_is_in_the_manual(adapter):
    pages = (
        f"platforms/{adapter.name}.md",
        "platforms/README.md",
        "platforms/connect.md",
        "proxy.md",
        "client.md",
    )
    manual = "".join((MANUAL / page).read_text() for page in pages)
    named = re.findall(r"`([^`]+)`", msgspec.json.encode(adapter.guide).decode())
    assert [name for name in named if name not in manual] == []


@every_adapter
def test_python_snippets_parse(adapter):
    for way in adapter.guide.ways:
        for step in way.steps:
            if "sidecar_client" in (step.snippet or ""):
                ast.parse(step.snippet)


def test_guides_are_served(server):
    served = {each["id"]: each["guide"] for each in server.api.get("/v1/providers").json()["data"]}
    assert served.keys() == ADAPTERS.keys()
    assert served["vapi"]["ways"][0]["checklist"][0]["text"] == "Server messages include `transcript`."
    assert {name for name, guide in served.items() if guide["command"]} == {"vapi", "retell"}
