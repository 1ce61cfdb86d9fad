"""What needs a server of its own, with stand-ins for Twilio and for a model that drafts."""

import pytest
from playwright.sync_api import expect

from tests.support.builder import go_ahead, save
from tests.support.campaigns import Campaign, numbers
from tests.support.console import HOSTILE, assert_accessible
from tests.support.model_server import ModelServer
from tests.support.server import Server
from tests.support.twilio import ACCOUNT_SID, AUTH_TOKEN, Twilio

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def twilio():
    with Twilio() as running:
        yield running


@pytest.fixture(scope="module")
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, twilio, model):
    settings = {"twilio_base_url": twilio.url, **model.settings("talker", "critic")}
    with Server(tmp_path_factory.mktemp("builder"), **settings) as running:
        yield running


@pytest.fixture
def agent(account):
    credentials = {"account_sid": ACCOUNT_SID, "auth_token": AUTH_TOKEN}
    assert account.api.put("/v1/phone/credentials", json=credentials).status_code == 200
    return account.agent("factory")


def held(account):
    return [
        (each["number"], each["agent_id"]) for each in account.api.get("/v1/phone/numbers").json()["data"]
    ]


def test_twilio_is_connected_and_a_number_bought_and_released(page, account, twilio):
    agent = account.agent("factory")
    page.goto(f"/console/agents/{agent.id}/phone")
    form = page.locator('form[data-api="PUT /v1/phone/credentials"]')
    page.get_by_label("Account SID").fill(ACCOUNT_SID)
    page.get_by_label("Auth token").fill("wrong")
    assert save(form, "Connect Twilio") == 422
    page.get_by_label("Auth token").fill(AUTH_TOKEN)
    assert save(form, "Connect Twilio") == 200
    assert AUTH_TOKEN not in page.content()

    for field, value, shown in (
        ("Country", "FR", "outside this account's countries"),
        ("Area code", "1", "An area code is three digits"),
    ):
        page.get_by_label(field, exact=True).fill(value)
        page.keyboard.press("Enter")
        expect(page.locator("#buy")).to_contain_text(shown)
    page.get_by_label("Country", exact=True).fill("US")
    page.get_by_label("Area code").fill("212")
    page.keyboard.press("Enter")
    expect(page.locator("#buy li")).to_have_count(10)
    assert_accessible(page)
    page.get_by_role("button", name="Buy +12125550160").click()
    page.get_by_role("button", name="Go back").click()
    assert held(account) == []
    assert "costs money" in go_ahead(page, "Buy +12125550160")
    expect(page.locator("#numbers")).to_contain_text("This agent answers")
    assert held(account) == [("+12125550160", agent.id)]

    page.get_by_text("Change the limits").click()
    page.get_by_label("Countries allowed").fill("US, GB")
    assert save(page.locator('form[data-api="PUT /v1/phone/limits"]'), "Save the limits") == 200
    assert account.api.get("/v1/phone").json()["limits"]["countries"] == ["US", "GB"]
    go_ahead(page, "Release")
    expect(page.get_by_text("No numbers yet")).to_be_visible()
    page.get_by_text("Change the credentials").click()
    go_ahead(page, "Disconnect")
    expect(page.get_by_role("heading", name="Connect a Twilio account")).to_be_visible()


def test_a_number_is_assigned_dialled_from_and_unassigned(page, account, agent, twilio):
    other = account.agent("factory", name=HOSTILE)
    number, (busy, person) = twilio.buy(account.api, other.id), numbers(2)
    twilio.on_dial[busy] = "busy"
    page.goto(f"/console/agents/{agent.id}/phone")
    assert go_ahead(page, "Assign to this agent") == f"{HOSTILE} will stop answering {number}."
    expect(page.locator("#numbers")).to_contain_text("This agent answers")
    assert held(account) == [(number, agent.id)]

    latest = page.locator("#phone-calls li").first
    for to, shown in ((busy, "Busy"), (person, "The call")):
        page.get_by_label("Number to call").fill(to)
        assert "rings a real phone" in go_ahead(page, "Call now")
        expect(latest).to_contain_text(shown)
        expect(page.get_by_label("Number to call")).to_have_value("")
        expect(page.locator("form[aria-busy=true]")).to_have_count(0)
    go_ahead(latest, "Hang up")
    expect(latest).to_contain_text("Answered")
    assert account.api.get("/v1/phone/calls", params={"agent": other.id}).json()["data"] == []
    go_ahead(page, "Unassign")
    expect(page.locator("#numbers")).to_contain_text("Nobody answers")


def test_a_list_is_started_followed_paused_resumed_and_cancelled(page, account, agent, twilio):
    number, phones = twilio.buy(account.api, agent.id), numbers(2)
    twilio.on_dial[phones[1]] = "busy"
    campaign = Campaign(agent, [{"phone": each} for each in phones])
    page.goto(f"/console/agents/{agent.id}/lists/{campaign.id}")
    again = {"name": "again.csv", "mimeType": "text/csv", "buffer": f"phone\n{phones[0]}\n".encode()}
    page.get_by_label("CSV file").set_input_files(again)
    assert f"2 real people from {number}" in go_ahead(page, "Start calling")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert "the people in this file will be called" in go_ahead(page, "Upload")
    rows, progress = page.locator("tbody tr"), page.locator("#progress")
    expect(rows).to_contain_text(["Being called", "Busy"])
    call = twilio.dialled(phones[0])
    call.hear()
    call.hang_up()
    expect(progress).to_contain_text("1 of 2 done")
    link = rows.first.get_by_role("link", name="The call")
    expect(link).to_have_attribute("href", f"/console/calls/{campaign.contacts()[0]['call_id']}")
    assert_accessible(page)

    page.get_by_role("button", name="Pause").click()
    assert "1 real person" in go_ahead(page, "Resume")
    expect(progress).to_contain_text("Running")
    go_ahead(page, "Cancel the list")
    expect(progress).to_contain_text("2 of 2 done")
    assert campaign.view()["status"] == "cancelled"


def test_a_draft_is_read_before_it_is_built(page, account, model):
    stages = [{"name": "book", "goal": HOSTILE, "tools": ["find_slots", "book_appointment"]}]
    model.script({"greeting": "Paws, hello.", "prompt": "Be kind.", "stages": stages})
    page.goto("/console/agents/build?start=description")
    page.get_by_label("Business name").fill("Paws")
    page.get_by_label("What should it do?").fill("A vet's front desk")
    page.get_by_role("button", name="Draft it").click()
    expect(page.locator(".outline")).to_contain_text(HOSTILE)
    expect(page.get_by_text("Scripted model").first).to_be_visible()
    expect(page.get_by_label("What should it do?")).to_have_value("A vet's front desk")
    assert account.api.get("/v1/agents").json()["data"] == []
    assert_accessible(page)

    page.get_by_role("button", name="Build the agent").click()
    expect(page.get_by_role("textbox", name="Greeting")).to_have_value("Paws, hello.")
    [built] = account.api.get("/v1/agents").json()["data"]
    assert (built["name"], built["toolbox"]["appointments"]["timezone"]) == ("Paws", "UTC")
