"""The builder's pages, read without a browser."""

from html import unescape
from uuid import uuid4

import pytest

from console.builder.arguments import Argument, plain_arguments
from tests.support.builder import EVERYTHING, PLAIN_SCHEMA
from tests.support.campaigns import Campaign, numbers
from tests.support.console import HOSTILE
from tests.support.factory import MONDAY, calls, chat, factory_agent
from tests.support.model_server import ModelServer

TABS = (
    *("stages", "toolbox", "toolbox/appointments", "toolbox/messages", "phone"),
    *("lists", "lists/new", "lists/do-not-call", "widget", "chat"),
)


def test_a_blank_agent_says_what_to_do_next_on_every_page(account, web):
    home = f"/console/agents/{account.agent('factory').id}"
    expected = (
        *("With no stages", "Book, move and cancel", "has no appointment book", "No messages yet"),
        *("Connect a Twilio account", "No call lists yet", "New call list", "Nobody is on the list"),
        *("Turn the widget on", "Nothing to chat with yet"),
    )
    for tab, words in zip(TABS, expected, strict=True):
        assert words in web.read(f"{home}/{tab}")
    assert "has no model to talk with" in web.read(f"{home}/stages")
    assert "This server has no model to talk with" in web.read("/console/agents/build")
    assert "Drafting needs a model" in web.read("/console/agents/build", start="description")


def test_stored_text_is_escaped_and_secrets_stay_out(account, web):
    agent = account.agent("factory", **EVERYTHING)
    campaign = Campaign(agent, [{"phone": numbers(1)[0], "name": HOSTILE}], name=HOSTILE)
    account.api.post("/v1/do-not-call", json=numbers(1), params={"note": HOSTILE})
    for tab in (*TABS, f"lists/{campaign.id}"):
        html = web.read(f"/console/agents/{agent.id}/{tab}")
        assert HOSTILE in unescape(html) and "<script>window" not in html and "<b>one" not in html
        assert "upstream-key" not in html and "MfKQ9r8G" not in html


def test_only_the_accounts_own_built_agent_has_these_pages(account, stranger, web):
    theirs, connected, own, other = (
        stranger.agent("factory"),
        account.agent("vapi"),
        account.agent("factory"),
        account.agent("factory"),
    )
    for agent in (theirs, connected):
        for tab in (*TABS, "phone/live"):
            assert web.get(f"/console/agents/{agent.id}/{tab}").status_code == 404
    for list_id in (Campaign(theirs).id, Campaign(other).id, "nonsense"):
        for ending in ("", "/live"):
            assert web.get(f"/console/agents/{own.id}/lists/{list_id}{ending}").status_code == 404
    assert web.get(f"/console/agents/{own.id}/chat/{uuid4()}/live").status_code == 404
    assert "No call lists yet" in web.read(f"/console/agents/{own.id}/lists")


def test_odd_query_values_are_refused_or_explained(account, web):
    agent = account.agent("factory", template="receptionist")
    home, listed = f"/console/agents/{agent.id}", f"lists/{Campaign(agent).id}"
    for tab in (
        *(
            "toolbox/appointments?since=0001-01-01",
            "toolbox/appointments?status=x",
            "toolbox/messages?cursor=x",
        ),
        *(f"{listed}?cursor=-1", f"{listed}?outcome=x", "lists?cursor=%00"),
    ):
        assert web.get(f"{home}/{tab}").status_code == 422
    assert web.get("/console/agents/build?start=x").status_code == 422
    assert "not a whole number" in web.read(f"{home}/lists/do-not-call", phone="12\0")
    assert "Connect a Twilio account" in web.read(f"{home}/phone", country="US", area_code="x")
    refused = web.write("POST", "/console/agents/build/draft", json={"description": "A vet"})
    assert (refused.status_code, refused.json()["detail"][:22]) == (409, "drafting needs a model")


def test_what_a_call_booked_and_left_is_listed_with_a_link_to_it(account, web):
    diary = {"timezone": "Asia/Tokyo", "hours": {"mon": "09:00-17:00"}}
    with ModelServer() as model:
        agent = factory_agent(account, model, toolbox={"appointments": diary})
        model.script(
            calls("book_appointment", date=MONDAY, time="10:00", name="Ada"),
            calls("take_message", message=HOSTILE, name="Bo"),
        )
        with chat(agent, account.key) as line:
            line.say("Book me in, and take a message.")
    home, link = f"/console/agents/{agent.id}/toolbox", f'href="/console/calls/{line.started["id"]}"'
    booked, left = web.read(f"{home}/appointments"), web.read(f"{home}/messages")
    assert "When, in Asia/Tokyo" in booked and ", 10:00" in booked and "Ada" in booked and link in booked
    assert HOSTILE in unescape(left) and "<script>window" not in left and link in left
    assert "No appointments from" in web.read(f"{home}/appointments", status="cancelled")


def test_contacts_come_in_pages(account, web):
    agent, phones = account.agent("factory"), numbers(51)
    here = f"/console/agents/{agent.id}/lists/{Campaign(agent, [{'phone': each} for each in phones]).id}"
    first = web.read(here)
    assert phones[49] in first and phones[50] not in first and f'href="{here}?cursor=50"' in first
    assert phones[50] in web.read(here, cursor=50)
    assert "No contact matches" in web.read(here, outcome="busy")


def test_a_plain_schema_is_a_list_of_arguments():
    assert plain_arguments(PLAIN_SCHEMA) == [
        Argument("prescription", "string", "Its number", True),
        Argument("n", "integer", None, False),
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"required": []},
        {"required": ["n", "prescription"]},
        {"additionalProperties": False},
        {"properties": {"prescription": True}},
        {"properties": {"prescription": {"type": ["string", "null"]}}},
        {"properties": {"prescription": {"type": "string", "description": "two\nlines"}}},
        {"properties": {"prescription": {"type": "string", "minLength": 1}}},
    ],
)
def test_a_schema_that_a_list_would_alter_stays_json(change):
    assert plain_arguments(PLAIN_SCHEMA | change) is None
