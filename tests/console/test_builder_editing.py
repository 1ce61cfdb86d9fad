"""Building an agent and changing its definition, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.builder import EVERYTHING, RECEPTIONIST, SECRET, fault_at, go_ahead, save, stored
from tests.support.console import assert_accessible
from tests.support.factory import MONDAY
from tests.support.server import Agent

ON_A_SITE = {"widget": {"origins": ["https://www.example.com"]}}


def card(page, name):
    return page.get_by_role("form", name=name, exact=True)


def stage(page, at):
    fold = page.locator(".stage").nth(at)
    if fold.get_attribute("open") is None:
        fold.locator("summary").first.click()
    return fold


def test_an_agent_is_built_from_a_template_with_a_model_of_its_own(page, account):
    page.goto("/console/agents/build")
    page.get_by_label("Business name").fill("Acme")
    page.get_by_role("radio", name="Sales").check()
    expect(page.get_by_text("qualify").first).to_be_visible()
    page.get_by_role("combobox", name="Time zone").fill("Europe/Paris")
    page.get_by_label("Give it a model of its own").check()
    page.get_by_label("Address").fill("http://127.0.0.1:9/v1")
    page.get_by_label("Model", exact=True).fill("small")
    assert_accessible(page)
    page.get_by_role("button", name="Build the agent").click()

    page.wait_for_url("**/stages")
    [built] = account.api.get("/v1/agents").json()["data"]
    assert [each["name"] for each in built["conversation"]["stages"]] == [
        "open",
        "qualify",
        "book",
        "confirm",
    ]
    assert (built["name"], built["upstream"]["model"]) == ("Acme", "small")
    assert built["toolbox"]["appointments"]["timezone"] == "Europe/Paris"

    page.goto("/console/agents/build")
    page.get_by_label("Business name").fill("Bare")
    page.get_by_role("radio", name="Blank").check()
    page.get_by_role("button", name="Build the agent").click()
    page.wait_for_url("**/stages")
    blank = stored(Agent(account, {"id": page.url.split("/")[-2]}))
    assert (blank["conversation"]["stages"], blank["toolbox"]["appointments"]) == ([], None)


@pytest.mark.parametrize(
    "definition",
    [
        EVERYTHING,
        *(
            pytest.param(each | ON_A_SITE, marks=pytest.mark.slow)
            for each in (RECEPTIONIST, {"template": "receptionist"}, {"template": "sales"}, {})
        ),
    ],
    ids=["everything", "example", "receptionist", "sales", "blank"],
)
def test_saving_a_form_untouched_changes_nothing(page, account, definition):
    agent = account.agent("factory", **definition)
    before, saved = stored(agent), 0
    for tab in ("stages", "toolbox", "phone", "widget"):
        page.goto(f"/console/agents/{agent.id}/{tab}")
        for form in page.locator(f'form.stack[data-api="PATCH /v1/agents/{agent.id}"]').all():
            assert save(form) == 200
            saved += 1
        if definition is EVERYTHING:
            page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
            assert_accessible(page)
    assert saved == 10
    # A change to a secret would show as a new version.
    assert stored(agent) == before


def test_stages_are_renamed_added_moved_and_removed(page, account):
    agent = account.agent("factory", **RECEPTIONIST)
    page.goto(f"/console/agents/{agent.id}/stages")
    form = page.locator("#script")
    page.locator(".outline").get_by_role("link", name="book").click()
    page.get_by_role("textbox", name="Name", exact=True).fill("schedule")
    stage(page, 1).get_by_role("group", name="Tools in this stage").get_by_label("List appointments").check()
    page.get_by_role("button", name="Add stage").click()
    added = stage(page, 3)
    added.get_by_label("Name").fill("survey")
    added.get_by_label("Goal").fill("Ask how it went.")

    assert save(form) == 422
    assert "unreachable" in fault_at(added.get_by_label("Name"))
    stage(page, 2).get_by_role("button", name="Add exit").click()
    stage(page, 2).get_by_label("Go to").select_option("survey")
    assert save(form) == 422
    assert "`when`" in fault_at(stage(page, 2).get_by_label("When"))
    stage(page, 2).get_by_label("When").fill("They have a minute.")
    page.get_by_role("button", name="Move this stage up").last.click()
    assert save(form) == 200

    stages = stored(agent)["conversation"]["stages"]
    assert [(each["name"], [way["to"] for way in each["exits"]]) for each in stages] == [
        ("welcome", ["schedule"]),
        ("schedule", ["confirm", "welcome"]),
        ("survey", []),
        ("confirm", ["survey"]),
    ]
    assert stages[1]["tools"] == ["find_slots", "book_appointment", "list_appointments"]
    expect(page.locator(".outline a")).to_have_text(["welcome", "schedule", "survey", "confirm"])

    assert save(form) == 200
    assert stored(agent)["conversation"]["stages"] == stages
    page.get_by_role("button", name="Remove this stage").nth(2).click()
    expect(stage(page, 2).get_by_label("Go to")).to_have_value("")
    stage(page, 2).get_by_role("button", name="Remove this exit").click()
    assert save(form) == 200
    assert len(stored(agent)["conversation"]["stages"]) == 3


def test_what_is_taken_out_of_a_form_leaves_the_definition(page, account):
    script = {"variables": {"old": "1", "kept": "2"}, "tools": ["end_call"], "notices": {"ai": "I am a bot."}}
    agent = account.agent("factory", conversation=script)
    page.goto(f"/console/agents/{agent.id}/stages")
    for name in ("Variables", "Tools in every stage", "Notices before the greeting"):
        page.get_by_text(name, exact=True).click()
    page.get_by_label("Greeting").fill("")
    page.get_by_role("textbox", name="Variable").first.fill("new")
    page.get_by_label("Choose them myself").uncheck()
    page.get_by_label("In your own words").first.fill("")
    page.get_by_role("checkbox", name="Say that the call is recorded").uncheck()
    assert save(page.locator("#script")) == 200

    now = stored(agent)["conversation"]
    assert (now["greeting"], now["tools"], now["variables"]) == ("", None, {"new": "1", "kept": "2"})
    assert now["notices"] == {"ai": True, "recording": False}


def test_built_in_tools_are_set_up_and_faults_land_at_their_fields(page, account):
    agent = account.agent("factory", **RECEPTIONIST)
    page.goto(f"/console/agents/{agent.id}/toolbox")
    book, texts = card(page, "Appointments"), card(page, "Texts, messages and hanging up")
    book.get_by_label("Monday").fill("")
    book.get_by_label("Saturday").fill("10:00-12:00, 9 to 5")
    assert save(book) == 422
    assert "24-hour clock" in fault_at(book.get_by_label("Saturday"))
    book.get_by_label("Saturday").fill("10:00-12:00, 13:00-14:00")
    assert save(book) == 200
    hours = stored(agent)["toolbox"]["appointments"]["hours"]
    assert "mon" not in hours and hours["sat"] == ["10:00-12:00", "13:00-14:00"]

    texts.get_by_role("checkbox", name="Text the caller").uncheck()
    assert save(texts) == 422
    expect(texts.get_by_text("A stage still needs a tool")).to_be_visible()
    expect(texts.locator(".fault")).to_contain_text("send_sms")
    account.api.patch(f"/v1/agents/{agent.id}", json={"conversation": {"stages": []}})
    assert save(texts) == 200
    book.get_by_role("checkbox", name="Book, move and cancel").uncheck()
    assert save(book) == 200
    assert [stored(agent)["toolbox"][name] for name in ("sms", "appointments")] == [None, None]


def test_a_tool_of_ones_own_needs_no_json(page, account):
    agent = account.agent("factory")
    page.goto(f"/console/agents/{agent.id}/toolbox")
    form = card(page, "Your own tools")
    form.get_by_role("button", name="Add tool").click()
    form.get_by_label("Tool name").fill("order_refill")
    form.get_by_label("Address").fill("http://127.0.0.1:9/refills")
    form.get_by_label("What it does").fill("Order a refill.")
    form.get_by_role("button", name="Add argument").click()
    form.get_by_role("textbox", name="Argument", exact=True).fill("count")
    form.get_by_label("Kind").select_option("Whole number")
    assert save(form) == 422
    assert "needed to sign" in fault_at(form.get_by_label("Signing secret"))
    form.get_by_role("button", name="Make a new secret").click()
    expect(form.locator("#new-secret code")).to_have_text(re.compile(f"^{SECRET[:6]}.{{44}}$"))
    assert save(form) == 200

    [tool] = stored(agent)["toolbox"]["http"]
    schema = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    assert (tool["name"], tool["parameters"]) == ("order_refill", schema)
    assert "whsec_" not in page.content()
    expect(form.get_by_label("Signing secret")).to_have_value("")


def test_staff_add_cancel_and_erase_an_appointment(page, account):
    agent = account.agent("factory", **RECEPTIONIST)
    page.goto(f"/console/agents/{agent.id}/toolbox/appointments")
    page.get_by_role("button", name="Add an appointment").click()
    page.get_by_label("For", exact=True).fill("Ada")
    page.get_by_label("When, in America/New_York").fill(f"{MONDAY}T10:00")
    assert save(page.locator("#add form"), "Book it") == 201
    expect(page.locator("tbody tr")).to_contain_text(", 10:00")
    assert_accessible(page)
    go_ahead(page, "Cancel it")
    expect(page.locator("tbody tr")).to_contain_text("Cancelled")
    go_ahead(page, "Erase")
    expect(page.get_by_text("No appointments from")).to_be_visible()


def test_the_widget_is_turned_on_copied_rotated_and_turned_off(page, account):
    agent = account.agent("factory")
    api = f"/v1/agents/{agent.id}/widget"
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/console/agents/{agent.id}/widget")
    sites = page.get_by_label("Sites that may show it")
    sites.fill("https://www.example.com/contact")
    assert save(page.locator("#sites form"), "Turn the widget on") == 422
    assert "no path" in fault_at(sites)
    sites.fill("https://www.example.com")
    assert save(page.locator("#sites form"), "Turn the widget on") == 200

    def copied(name):
        page.get_by_role("button", name=f"Copy {name}").click()
        return page.evaluate("navigator.clipboard.readText()")

    first = account.api.get(api).json()
    assert copied("the snippet") == first["snippet"]
    assert copied("the sources") == first["content_security_policy"]
    page.get_by_text("Change how it looks").click()
    page.get_by_label("Button text").fill('Say "hi"')
    go_ahead(page, "Rotate the token")
    expect(page.locator("#snippet")).not_to_contain_text(first["token"])
    second = account.api.get(api).json()["snippet"]
    assert copied("the snippet") == second.replace(" async", ' data-label="Say &#34;hi&#34;" async')
    go_ahead(page, "Turn off")
    expect(page.get_by_role("button", name="Turn the widget on")).to_be_visible()
    assert account.api.get(api).status_code == 409
