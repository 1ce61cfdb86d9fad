"""Call lists and the do-not-call list, in a browser. Dialling is in test_builder_phone.py."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.builder import fault_at, go_ahead, save
from tests.support.console import assert_accessible

LEADS = "phone,First name\n(415) 555-0134,Zoë\n12,<img src=x>\n415 555 0134,Again\n212 555 0188,Barred\n"


def upload(page, text):
    file = {"name": "leads.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV file").set_input_files(file)


def test_a_list_is_made_filled_exported_and_deleted(page, account):
    agent = account.agent("factory")
    account.api.post("/v1/do-not-call", json=["+12125550188"])
    page.goto(f"/console/agents/{agent.id}/lists")
    page.get_by_role("link", name="New call list").click()
    page.get_by_label("Name").fill("Spring")
    page.get_by_label("Country of numbers").fill("us")
    page.get_by_role("checkbox", name="Everyone on the list").check()
    page.get_by_label("What they agreed to").fill("Web form")
    page.get_by_label("Date of consent").fill("2025-01-31")
    page.get_by_label("Saturday").check()
    page.get_by_label("If busy").fill("")
    page.get_by_label("If nobody answers").fill("1.5")
    page.get_by_label("Call until").fill("08:00")
    assert save(page.locator("main form"), "Create the list") == 422
    assert fault_at(page.get_by_label("Call until")) == "Start must be before end."
    page.get_by_label("Call until").fill("24:00")
    assert_accessible(page)
    page.get_by_role("button", name="Create the list").click()

    expect(page.get_by_text("has no number to call from")).to_be_visible()
    [made] = account.api.get("/v1/campaigns").json()["data"]
    assert list(made["retries"].values()) == [3, None, 90, 86_400]
    assert (made["calling_hours"]["days"][-1], made["consent"]["what"]) == ("sat", "Web form")
    page.get_by_text("Change the name or pace").click()
    assert save(page.locator('form[data-api^="PATCH"]')) == 200
    assert account.api.get("/v1/campaigns").json()["data"] == [made]

    form = page.locator("#upload form")
    upload(page, "phone\n12\n34\n")
    assert save(form, "Upload") == 422
    expect(form.locator(".fault")).to_contain_text(["Line 2", "Line 3"])
    upload(page, LEADS)
    assert save(form, "Upload") == 200
    report = page.locator("#upload-report")
    expect(report).to_contain_text("1 added, 3 left out.")
    expect(report.locator("li")).to_contain_text(
        ["Line 3", "Line 4", "Line 5: +12125550188 is on the do-not-call"]
    )
    expect(page.locator("tbody tr")).to_contain_text(["Zoë", "On the do-not-call list"])
    assert_accessible(page)
    page.get_by_label("Status").select_option("Waiting")
    expect(page.locator("tbody tr")).to_have_count(1)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert "'+14155550134,waiting" in Path(download.value.path()).read_text()
    go_ahead(page, "Delete")
    expect(page.get_by_text("No call lists yet")).to_be_visible()


def test_numbers_join_and_leave_the_do_not_call_list(page, account):
    page.goto(f"/console/agents/{account.agent('factory').id}/lists/do-not-call")
    form = page.locator("form[data-reports]")
    page.get_by_label("Numbers, one to a line").fill("(415) 555-0134\nnone")
    page.get_by_label("Country of numbers").fill("US")
    page.get_by_label("Why").fill("Wrote to us")
    assert save(form, "Add to the list") == 200
    expect(page.locator("#upload-report")).to_contain_text("1 added, 1 left out.")
    upload(page, "phone\n+12125550188\n+14155550134\n")
    assert save(form, "Add to the list") == 200
    expect(page.locator("#upload-report")).to_have_text("1 added, 1 already listed.")
    assert_accessible(page)

    page.get_by_label("Look a number up").fill("+1 415 555 0134")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text("Wrote to us")
    go_ahead(page, "Remove")
    expect(page.get_by_text("That number is not on the list")).to_be_visible()
    assert [each["phone"] for each in account.api.get("/v1/do-not-call").json()["data"]] == ["+12125550188"]
