"""The Memory pages, without a browser."""

import html
import re
from uuid import uuid4

import pytest

from console.memory.comparison import compare
from console.memory.requests import ModelRequest, chart_of
from inference.tokens import prompt_tokens
from memory.prompt import Policy, assemble
from reducer.ledger import Entry, Ledger
from reducer.prompts import PromptRecord
from tests.support.calls import delivery
from tests.support.chats import Proxied, assistant, tool, user
from tests.support.console import HOSTILE, Visitor
from tests.support.factory import chat, factory_agent
from tests.support.long_calls import calling
from tests.support.memory_calls import ALLERGY, OPENING, asked, proxied_call
from tests.support.memory_runs import FORGOT, as_first_released, run, stored
from tests.support.model_server import ModelServer
from tests.support.reading import words_of
from tests.support.server import API_KEY, Server
from tests.support.waiting import eventually

RUNS = "/console/memory/evaluations"


def text(markup, within=None, until="</section>"):
    if within:
        markup = markup.split(f'id="{within}"')[1].split(">", 1)[1].split(until)[0]
    return words_of(markup)


def row(markup, position):
    return text(markup, f"message-{position}", "</li>")


def test_a_turn_shows_what_the_model_was_really_sent(account, web):
    requests = asked("What can I take?")
    path, [sent] = proxied_call(account, requests)

    page = web.read(path)

    assert (
        f"Pinned Taken for a medical or safety fact, which has room reserved. Quoted in full. {ALLERGY}"
        in row(page, 1)
    )
    assert row(page, 1).endswith("Plain window Lost")
    assert "Instructions are not stored" in row(page, 0)
    assert f"Full history {prompt_tokens(requests[0])} Sent {prompt_tokens(sent.messages)} " in text(page)
    assert re.search(r"would have lost \d+ messages that memory carried, including 1 pinned fact", text(page))
    assert re.search(r"\d+ messages dropped by both · turns \d+ to \d+", text(page))
    without_unsent = re.sub(r'(?s)memory-unsent">.*?</div>', "", page)
    sides = re.findall(r'(?s)<div class="memory-side">(.*?)memory-window', without_unsent)
    shown = [
        html.unescape(words) for side in sides for words in re.findall(r'<p class="speech">(.*?)</p>', side)
    ]
    assert len(shown) > 3 and [words for words in shown if words not in sent.prompt] == []


def test_a_cut_result_shows_what_it_was_cut_to_and_a_turn_has_steps(account, web):
    first = [*OPENING, user("Any slots?")]
    second = [*first, calling("a"), tool("slot, " * 400 + "the end", "a")]
    path, sent = proxied_call(account, [first, second, [*second, calling("b"), tool("ok", "b")]])
    [cut] = [each["content"] for each in sent[2].messages if "[cut]" in str(each["content"])]

    page = web.read(path, turn=20, step=3)

    assert f"Shortened to fit. {cut} What was said in full slot, slot," in row(page, len(second) - 1)
    assert text(page, "memory-place").startswith("Turn 20, request 3 Request 3 of 3")
    assert f'href="{path}?turn=20&amp;step=2"' in page


def test_the_address_chooses_the_turn(account, web, stranger):
    path, _ = proxied_call(account, asked("One?", HOSTILE, "Three?"))

    assert text(web.read(path), "memory-place").startswith("Turn 22 ")
    assert text(web.read(path, turn="", step=""), "memory-place").startswith("Turn 22 ")
    assert HOSTILE in row(page := web.read(path, turn=21), len(OPENING) + 2) and HOSTILE not in page
    assert "Three?" not in page
    assert "No such request was recorded for turn 3. This is the nearest." in web.read(path, turn=3)
    for query in ("turn=x", "turn=-1", "step=0", f"turn={10**30}"):
        assert web.get(f"{path}?{query}").status_code == 422
    theirs, _ = proxied_call(stranger, asked("One?"))
    assert [web.get(theirs + end).status_code for end in ("", "/live")] == [404, 404]


def test_a_factory_agents_requests_are_shown(account, web):
    with ModelServer("Thursday is free.") as model:
        agent = factory_agent(account, model)
        with chat(agent, account.key) as line:
            line.say("Is Thursday free?")
            line.say("Good.")
    [call] = eventually(agent.calls)

    page = eventually(lambda: "of 2," in (page := web.read(f"/console/calls/{call['id']}/memory")) and page)

    assert "Thursday is free." in text(page, "memory-messages") and "cannot be rebuilt" not in page
    assert "No budget was set, so nothing was left out." in text(page)
    assert "Scripted model" in text(page, "memory-place")


def test_a_request_that_cannot_be_rebuilt_shows_its_fates_and_no_words(account, web):
    path, _ = proxied_call(account, [[*OPENING, *[{"role": "system", "content": "x"}] * 2001, user("Well?")]])

    page = text(web.read(path))

    assert "The words of this request cannot be rebuilt" in page and ALLERGY not in page
    assert "2 1 Pinned Taken for a medical or safety fact" in page


def test_a_call_without_prompts_says_why(account, web):
    agent = account.agent()
    agent.send(delivery({"type": "call.started"}))
    observed, _ = proxied_call(account, asked("One?"), mode="observe")

    page = web.read(f"/console/calls/{agent.call()['id']}/memory")

    assert "did not pass through the proxy" in page and f"/console/agents/{agent.id}/settings" in page
    assert "Memory did not touch this call" in web.read(observed)


def test_ledger_lines_are_those_that_were_sent_or_none():
    entry = Entry(
        id=1, kind="fact", topic="room", value="room 2 ", quote="from room 2 on", turn=4, turn_id="t"
    )
    ledger, [messages] = Ledger(entries=(entry,)), asked("Thanks.")
    prompt = assemble(messages, Policy("both", 200), ledger=ledger)

    shown = compare(messages, prompt.record, ledger)

    assert [line.text for line in shown.ledger] == prompt.messages[1]["content"].splitlines()[1:2]
    assert [each.position for each in shown.lost if each.is_in_ledger] == [7]
    assert compare(messages, prompt.record, Ledger()).ledger == []


@pytest.mark.slow
def test_a_distilled_ledgers_lines_are_shown_as_sent(tmp_path):
    entry = {"kind": "fact", "topic": "view", "critical": False, "replaces": None}
    proposed = {"entries": [entry | {"turn": 2, "quote": "room 0 on the east side", "value": "room 0"}]}
    history = [*OPENING, user("Well?")]
    with (
        ModelServer(proposed) as distiller,
        ModelServer() as talker,
        Server(tmp_path, **distiller.settings("distiller")) as server,
    ):
        proxy = Proxied(server, talker, memory={"mode": "ledger", "max_tokens": 300})
        proxy.say(history)
        ledger = f"/v1/calls/{proxy.settled(1)['id']}/ledger"
        eventually(lambda: server.api.get(ledger).json()["turns_read"])
        proxy.say([*history, assistant("Hello."), user("Thanks.")])
        proxy.logged("prompt.sent", 2)
        page = Visitor(server.url, API_KEY).read(f"/console/calls/{proxy.agent.call()['id']}/memory")

    lines = re.findall("(?m)^- (Turn .*)", talker.requests[-1].prompt)
    assert 'Turn 2, caller (view): "room 0 on the east side"' in lines
    assert [line for line in lines if line not in text(page, "ledger-sent", "</li>")] == []
    assert "In the ledger A ledger line quotes it." in row(page, 3)


def test_the_chart_of_a_long_call_is_bounded_and_holds_the_chosen_request():
    records = [PromptRecord(tokens_sent=600, tokens_full=7 * turn, turn=turn) for turn in range(1, 1001)]
    requests = [ModelRequest(each.turn, each.turn, 1, 0.0, each) for each in records]

    chart = chart_of(requests, requests[400])

    assert len(chart.bars) == 112 and requests[400] in chart.bars
    assert chart.ticks == [(0, "0"), (4000, "4k"), (8000, "8k")]


def test_the_front_page_is_helpful_when_empty(web, stranger):
    proxied_call(stranger, asked("One?"))
    stored(stranger, run())

    page = web.read("/console/memory")

    for title in ("No recent call has passed", "No agent has memory on", "No evaluation has been stored"):
        assert title in page
    assert web.get("/console/memory?cursor=x").status_code == 422


def test_the_front_page_sums_each_calls_requests(account, web):
    requests = asked("One?", "Two?")
    path, sent = proxied_call(account, requests, name="Clinic")
    erased, _ = proxied_call(account, asked("One?"), name="Unbounded", memory={})
    account.api.delete(erased.replace("/console", "/v1").removesuffix("/memory"))
    proxied_call(account, asked("One?"), name="Watched", mode="observe")
    stored(account, run(is_judged=True), name="March")
    full, used = sum(map(prompt_tokens, requests)), sum(prompt_tokens(each.messages) for each in sent)

    page = web.read("/console/memory")

    assert re.findall(r'href="(/console/calls/.*?)"', page) == [path]
    assert text(page, "calls").endswith(f" 2 {full:,} {used} {1 - used / full:.0%}")
    assert f"Tokens saved {full - used:,} " in text(page) and "Agents using it 1 Of 3" in text(page)
    assert "Clinic On Fading 200 Medical and safety Unbounded Off No budget set" in text(page, "agents")
    assert "Watched Off Only observed" in text(page, "agents")
    assert re.search("March Scripted model .* 2 150 100% 0% 4 unjudged", text(page, "evaluations"))


def test_a_judged_run_shows_its_intervals_costs_and_failures(account, web):
    report = run(is_judged=True)
    path = f"{RUNS}/{stored(account, report)['id']}"

    page = web.read(path)

    assert "Plain window 0% 0% to 79% · of 1 0% 0% to 79% · of 1 – 0" in text(page, "presence")
    assert "Fading memory 100% 21% to 100% · of 1 – – 2" in text(page, "answers")
    assert "4 answers could not be judged" in page and "Ledger: not measured" in text(page)
    dollars = report["projection"]["arms"]["fading"]["totals"][0]["dollars"]["value"]
    assert f"Fading memory ${dollars:.4f}" in text(page, "costs")
    assert "No question matches" in web.read(path, missed_by="fading")
    assert re.findall(r'id="question-(\d)', web.read(path, missed_by="window", kind="ordinary")) == ["2"]


def test_a_question_shows_each_answer_with_its_cited_verdict_and_its_prompt(account, web):
    path = f"{RUNS}/{stored(account, run(is_judged=True))['id']}/questions"

    first, second = web.read(f"{path}/1"), web.read(f"{path}/2")

    fading, window = text(first, "arm-fading"), text(first, "arm-window")
    assert "You said penicillin . Remembered 2 times The judge cites turn 1 and quotes penicillin" in fading
    assert '1 caller: "I am allergic to penicillin ."' in fading
    assert f"{FORGOT} Did not remember" in window and "penicillin" not in window and "Room 11" in window
    assert "Unjudged 2 times The judge cited a turn that does not hold the fact." in text(second, "arm-full")
    assert 'href="#turn-3"' in second and "Cited by the judge What is the view" in text(second, "turn-3")


@pytest.mark.parametrize(
    ("report", "notice"),
    [
        (run, "No model answered or judged"),
        (lambda: as_first_released(run(is_judged=True)), "earlier release"),
    ],
)
def test_what_a_run_lacks_is_said(account, web, report, notice):
    path = f"{RUNS}/{stored(account, report())['id']}"

    assert "Not in the prompt" in web.read(path)
    assert notice in web.read(f"{path}/questions/2")


def test_a_long_run_is_paged(account, web):
    report = run()
    path = f"{RUNS}/{stored(account, report | {'trials': report['trials'] * 30})['id']}"

    assert f'href="{path}?cursor=50"' in web.read(path)
    assert re.findall(r'id="question-(\d+)', web.read(path, cursor=50)) == list(map(str, range(51, 61)))


def test_a_run_is_its_own_accounts_and_odd_addresses_are_refused(account, web, stranger):
    ours, theirs = (f"{RUNS}/{stored(each, run())['id']}" for each in (account, stranger))

    missing = [theirs, f"{theirs}/questions/1", f"{RUNS}/{uuid4()}", f"{RUNS}/x"]
    missing += [f"{ours}/questions/{number}" for number in (0, 3, "x", 10**30)]
    assert {web.get(path).status_code for path in missing} == {404}
    assert {web.get(f"{ours}?{query}").status_code for query in ("kind=x", "missed_by=x", "cursor=-1")} == {
        422
    }
