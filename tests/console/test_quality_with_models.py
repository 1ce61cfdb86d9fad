"""Overruling the judge and asking the critic, on a server whose model is scripted."""

import pytest
from playwright.sync_api import expect

from tests.support.calls import agent_says, caller
from tests.support.console import HOSTILE, assert_accessible
from tests.support.directives import HONEST, RATIONALE, Coached, critic, lies
from tests.support.judge_answers import judge_answer, verdict
from tests.support.model_server import ModelServer
from tests.support.reading import links, words
from tests.support.server import Server

pytestmark = pytest.mark.slow

REVIEW = "/console/quality/review"


@pytest.fixture(scope="module")
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    with Server(tmp_path_factory.mktemp("server"), **model.settings("judge", "critic")) as running:
        yield running


def judged_calls(account, model, count):
    model.answer = judge_answer("great", "good") | {"overall": verdict("great", [2], HOSTILE)}
    coached = Coached(account, objective="Give the hours.", criteria=[HOSTILE], grading={"wait_seconds": 0})
    return coached.graded(lambda _: [caller(HOSTILE), agent_says("We open at nine.")], count)


def test_overrule_a_label_confirm_another_and_take_it_back(account, model, page):
    [call] = judged_calls(account, model, 1)

    def report():
        return account.api.get(f"/v1/reports/{call['id']}").json()

    page.goto(REVIEW)
    overall, criterion = page.locator(".verdict").all()
    expect(overall).to_contain_text(f"The judge said Great: {HOSTILE}")
    expect(page.locator(".judged")).to_contain_text("Scripted model")
    expect(page.locator(".brief li", has_text="Cited")).to_contain_text("We open at nine.")
    overall.get_by_role("button", name="Overrule").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("The agent did").select_option("poorly")
    dialog.get_by_label("Reason").fill(" ")
    dialog.get_by_role("button", name="Overrule").click()
    expect(dialog.locator(".fault")).to_have_text("Say why the label changes.")
    assert_accessible(page)
    dialog.get_by_label("Reason").fill("We open at eight.")
    dialog.get_by_label("Your name").fill("Ann")
    dialog.get_by_role("button", name="Overrule").click()
    expect(overall).to_contain_text("Ann said Poorly")
    assert (report()["score"], report()["overruled"]) == (0.1, True)

    criterion.get_by_role("button", name="Confirm").click()
    expect(page.locator("#agreement .figure")).to_have_text(["2", "50%", "50%"])
    page.get_by_text("By label and by model").click()
    assert_accessible(page)

    overall.get_by_role("button", name="Take back").click()
    dialog.get_by_label("Reason").fill("It was nine after all.")
    dialog.get_by_role("button", name="Take back").click()
    expect(page.locator("#agreement .figure")).to_have_text(["1", "100%", "100%"])
    criterion.get_by_role("button", name="Overrule").click()
    dialog.get_by_label("The agent did").select_option("ok")
    dialog.get_by_label("Reason").fill("Curt.")
    dialog.get_by_role("button", name="Overrule").click()
    expect(criterion).to_contain_text("Overruled")
    assert (report()["score"], report()["criteria"]) == (0.8, {HOSTILE: "ok"})


def test_the_list_is_paged_and_narrowed_by_review(account, model, web):
    account.agent()
    assert "The judge needs an agent that has an objective" in words(web.read(REVIEW))
    first, second, third, *_ = judged_calls(account, model, 11)
    for call, body in [
        (first, {"label": "great"}),
        (second, {"label": "ok", "reason": "Curt.", "criterion": HOSTILE}),
        (third, {"label": "ok", "reason": "Wrong."}),
        (third, {"label": "good", "criterion": HOSTILE}),
    ]:
        assert account.api.post(f"/v1/calls/{call['id']}/labels", json=body).status_code == 200

    def shown(address=REVIEW, **query):
        return {each.split("/")[-1][:36] for each in links(web.read(address, **query)) if "#grade" in each}

    assert len(shown()) == 10 and len(shown(links(web.read(REVIEW))[-1])) == 1
    assert len(shown(review="unreviewed")) == 8 and len(shown(review="unreviewed", criterion=HOSTILE)) == 9
    assert shown(review="confirmed") == {first["id"]}
    assert shown(review="overruled") == {second["id"], third["id"]}
    assert shown(review="confirmed", criterion=HOSTILE) == {third["id"]} == shown(label="ok")
    assert (
        shown(review="overruled", criterion=HOSTILE) == {second["id"]} == shown(label="ok", criterion=HOSTILE)
    )


def test_ask_the_critic_and_read_what_it_read(account, model, page):
    coached = Coached(account)
    page.goto(f"/console/directives/{coached.agent.id}")
    expect(page.locator("#critic")).to_contain_text("no graded production call")
    kept, erased = coached.graded(lambda _: lies(), 2)
    model.answer = critic(None, rationale="These calls show nothing that a note would fix.")
    page.reload()
    page.get_by_role("button", name="Ask the critic to propose").click()
    expect(page.locator("#last-step")).to_contain_text("These calls show nothing that a note would fix.")

    model.answer = critic()
    page.get_by_role("button", name="Ask the critic to propose").click()
    for expected in (HONEST, RATIONALE, "Scripted model"):
        expect(page.locator("#proposal-1")).to_contain_text(expected)
    expect(page.locator("#critic")).to_contain_text("version 1 is waiting to be approved or rejected")

    account.api.delete(f"/v1/calls/{erased['id']}")
    page.get_by_role("link", name="The reports behind it").click()
    expect(page.locator("#reports")).to_contain_text("Erased since: 1 call.")
    expect(page.locator("#reports").get_by_role("link")).to_have_attribute(
        "href", f"/console/calls/{kept['id']}"
    )
    page.get_by_role("link", name="Critic", exact=True).click()
    expect(page.locator("#steps tbody tr")).to_contain_text(["Proposed a version", "Saw nothing to change"])
    assert_accessible(page)
    page.locator("#steps .row-link").last.click()
    expect(page.locator("#step")).to_contain_text("Nothing")
    assert_accessible(page)
