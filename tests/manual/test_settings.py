"""Settings and replies that the pages show as data."""

import re

import pytest

from control_plane.agents.definition import Definition
from inference.prices import Prices
from tests.manual.pages import example, shows
from tests.support.calls import caller, delivery
from tests.support.offline import OfflineCall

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


@shows("redaction.md", card="[card digits]", details="[dob ")
def test_the_masked_transcripts(card, details):
    def without_hashes(text):
        return re.sub(r"\[(name|dob) \w{4}\]", r"[\1]", text)

    def stored(shown, *spoken, **fields):
        call, left = OfflineCall(**fields), list(spoken)
        for role, text in (line.split(maxsplit=1) for line in shown.text.splitlines()):
            call.receive(
                delivery({"type": "speech", "role": role, "text": left.pop(0) if "[" in text else text})
            )
        return without_hashes("".join(f"{role:8}{text}\n" for role, text in call.turns))

    assert stored(card, "4242 4242", "4242 4242") == card.text
    spoken = ("Ada Byron, 10 December 1985.", "Thank you, Ada. Does May 3rd at 10:30 suit you?")
    kinds = {"storage": ["name", "date_of_birth"]}
    assert stored(details, *spoken, redaction=kinds) == without_hashes(details.text)
