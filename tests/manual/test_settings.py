"""Settings and replies that the pages show as data."""

import pytest

from control_plane.agents.definition import Definition
from inference.prices import Prices
from tests.manual.pages import example, shows
from tests.support.calls import caller, delivery

AGENT_FIELDS = [
    example("oracle.md", '"guardrails"'),
    example("models.md", '"caps"'),
    example("memory.md", '"pin"'),
    example("ledger.md", "reground_every_turns"),
    example("platforms/retell.md", '"monitor"'),
]


@pytest.mark.parametrize(["fields"], [[each] for each in AGENT_FIELDS], ids=lambda each: each.page.name)
def test_an_agent_takes_these_fields(fields):
    given = {"name": "Front desk", "provider": "retell", **fields.json}
    assert Definition(**given).model_dump(mode="json", exclude_unset=True) == given


@shows("models.md", prices="cached_input")
def test_a_price_file(tmp_path, prices):
    (tmp_path / "prices.toml").write_text(prices.text)
    assert Prices.load(tmp_path / "prices.toml").find("local") is not None


@shows("ledger.md", ledger='"entries"')
def test_the_ledger(server, ledger):
    agent = server.agent()
    agent.send(delivery(caller("I'm allergic to penicillin.", turn_id="t1", language="en")))
    assert server.api.get(f"/v1/calls/{agent.call()['id']}/ledger").json() == ledger.json
