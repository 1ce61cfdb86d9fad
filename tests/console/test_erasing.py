"""Settings: erase and export."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.calls import caller
from tests.support.console import assert_accessible
from tests.support.erasing import Export, appointment, call_from, unique_number


@pytest.mark.slow
def test_a_caller_is_erased_only_after_a_review_and_their_number_is_in_no_address(page, account):
    agent, number, addresses = account.agent(), unique_number(), []
    call_from(agent, number)
    mention = call_from(agent, None, caller(f"Ring {number}."))
    appointment(account, "Ana", in_days=3, phone=number)
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/console/settings/data")
    page.get_by_label("Phone number").fill(number[2:])
    page.get_by_role("button", name="Review").click()
    expect(page.get_by_role("alert")).to_contain_text("country code")
    page.get_by_label("Country").fill("US")
    page.get_by_role("button", name="Review").click()
    review = page.locator("#review")
    expect(review.get_by_role("listitem")).to_have_text(["1 call", "1 appointment"])
    expect(review).to_contain_text("1 other call mentions the number, and will be kept")
    assert_accessible(page)
    assert len(agent.calls()) == 2

    page.get_by_label("Keep appointments").check()
    expect(review).to_be_hidden()
    page.get_by_label("Phone number").fill(number)
    page.get_by_role("button", name="Review").click()
    expect(review).to_contain_text("kept until over")
    review.get_by_role("button", name="Erase for good").click()
    page.locator("#confirm").get_by_role("button", name="Erase").click()
    expect(page.get_by_text("The caller is erased")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the export").click()
    assert [call["id"] for call in Export(Path(download.value.path()).read_bytes())["calls"]] == [mention]
    assert [each for each in addresses if number[2:] in each] == []
