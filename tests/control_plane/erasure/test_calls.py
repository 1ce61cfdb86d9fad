"""What goes with one call, beyond its log."""

import copy
from contextlib import closing
from threading import Event
from uuid import UUID

import pytest

from control_plane.log.call_log import Erased
from reducer.events import OutcomePosted
from tests.support import memory_runs
from tests.support.calls import agent_says, caller, delivery
from tests.support.console import Visitor
from tests.support.erasing import appointment, call_from, plain_recording, unique_number, unique_word
from tests.support.judge_answers import is_for_the_judge, verdict
from tests.support.model_server import MODEL, ModelServer
from tests.support.second_node import append, second_node
from tests.support.server import Server
from tests.support.simulated import finished
from tests.support.toolbox import DIARY, ToolCall
from tests.support.waiting import eventually


def erase_call(account, call_id):
    assert account.api.delete(f"/v1/calls/{call_id}").status_code == 204


def test_its_appointments_go_and_one_still_to_come_waits_until_it_is_over(account):
    call_id, number = call_from(account.agent(), None), unique_number()
    appointment(account, "past", in_days=-1, phone=number, call_id=call_id)
    appointment(account, "cancelled", in_days=1, phone=number, call_id=call_id, status="cancelled")
    appointment(account, "coming", in_days=1, phone=number, call_id=call_id)
    appointment(account, "by the staff", in_days=-1, phone=number)

    def held():
        return {name for (name,) in account.sql("SELECT name FROM appointments WHERE phone = %s", number)}

    erase_call(account, call_id)
    assert held() == {"coming", "by the staff"}
    account.sql(
        "UPDATE appointments SET starts_at = starts_at - interval '2 d', ends_at = ends_at - interval '2 d'"
        " WHERE phone = %s",
        number,
    )
    eventually(lambda: held() == {"by the staff"})


async def test_a_node_that_holds_the_call_in_memory_stores_no_more_of_it(account):
    agent, word = account.agent(), unique_word()
    async with second_node(account) as node:
        call = await ToolCall.begin(node, agent, appointments=DIARY)
        name = call.ref.provider_call_id
        agent.send(delivery(caller(word), call_id=name))
        assert word in str((await node.log.state(call.ref.id)).turns)
        erase_call(account, call.ref.id)
        with pytest.raises(Erased):
            await append(node, agent, OutcomePosted(value=1), call_id=name)
        assert node.log.cached(call.ref.id) is None
        assert (await call.book())["success"]
    assert word not in account.stored_text()
    assert account.sql("SELECT erase_when_over FROM appointments WHERE booked_in_call = %s", call.ref.id) == [
        (True,)
    ]


@pytest.mark.slow
def test_a_judge_that_answers_after_the_erasure_is_not_heard(tmp_path):
    word, is_asked, is_erased = unique_word(), Event(), Event()

    def judge(request):
        if word in request.prompt:
            is_asked.set()
            is_erased.wait(60)
        return {"overall": verdict("ok", reason=word if word in request.prompt else "Fine.")}

    with ModelServer(judge) as model, Server(tmp_path, **model.settings("judge")) as server:
        agent = server.agent(objective="Book them in.", criteria=[], grading={"wait_seconds": 0})
        call_id = call_from(agent, None, caller(f"I take {word}."), agent_says("I see."))
        assert is_asked.wait(60)
        erase_call(server, call_id)
        is_erased.set()
        call_from(agent, None, caller("Hello."), agent_says("I see."), name="next")
        eventually(lambda: agent.call("next")["score_source"] == "judged")
        assert word not in server.stored_text() + server.output


def run_of_two_calls(first, second):
    """The first call's locker is a `first`, and its id too. Likewise the second."""
    run = memory_runs.run(is_judged=True)
    [case], trials = run["cases"], run["trials"]
    run["cases"], run["trials"] = [], []
    for place, word in enumerate((first, second)):
        own = copy.deepcopy(case) | {"id": word}
        own["messages"][2]["content"] = f"My locker is a {word}."
        run["cases"].append(own)
        for trial in trials:
            verdicts = [each | {"answer": word, "quote": word} for each in trial["verdicts"]]
            run["trials"].append(
                trial | {"call": word, "case": place, "question": word, "verdicts": verdicts}
            )
    return run


def test_a_memory_evaluation_loses_its_words_and_keeps_its_figures(account):
    gone, kept = unique_word(), unique_word()
    stored = memory_runs.stored(account, run_of_two_calls(gone, kept))
    erase_call(account, call_from(account.agent(), None, name=gone))
    assert gone not in account.stored_text()
    now = account.api.get(f"{memory_runs.PATH}/{stored['id']}").json()
    assert {name: now[name] for name in stored} == stored
    with closing(Visitor(account.url, account.key)) as visitor:
        page = f"/console/memory/evaluations/{stored['id']}"
        assert "[erased]" in visitor.read(page) and "[erased]" in visitor.read(f"{page}/questions/1")
        assert f"My locker is a {kept}." in visitor.read(f"{page}/questions/3")


def test_retention_reaches_evaluations_and_dials_that_nobody_answered(account):
    agent, old, new = account.agent(), unique_word(), unique_word()
    for word, days in ((old, 31), (new, 29)):
        run_id = memory_runs.stored(account, run_of_two_calls(word, f"{word}s"))["id"]
        aged = "now() - %s * interval '1 day'"
        account.sql(f"UPDATE memory_evaluations SET created_at = {aged} WHERE id = %s", days, run_id)
        account.sql(
            "INSERT INTO phone_calls"
            " (id, account_id, agent_id, direction, agent_number, caller_number, status, ended_at,"
            f" created_at) VALUES (%s, %s, %s, 'outbound', '', %s, 'no-answer', now(), {aged})",
            *(UUID(run_id), account.account_id, agent.id, word, days),
        )
    account.api.put("/v1/retention", json={"days": 30}).raise_for_status()
    eventually(lambda: len(account.api.get("/v1/phone/calls").json()["data"]) == 1)
    left = account.stored_text()
    assert old not in left and f"My locker is a {new}." in left


def test_a_recording_from_an_earlier_release_is_encrypted_and_still_plays(account):
    call_id, audio = call_from(account.agent(), None), unique_word().encode()
    plain_recording(account, call_id, audio)

    def is_plain():
        assert account.api.get(f"/v1/calls/{call_id}/recording").content == audio
        return audio in account.sql("SELECT audio FROM recordings WHERE call_id = %s", call_id)[0][0]

    eventually(lambda: not is_plain())
    assert not is_plain()


@pytest.mark.slow
@pytest.mark.parametrize("is_over", [True, False])
def test_test_calls_that_replayed_it_go_with_it(account, is_over):
    word, erased = unique_word(), []

    def talk(request):
        if not is_over and not erased and not is_for_the_judge(request):
            erased.append(account.api.delete(f"/v1/calls/{call_id}"))
        return "I see."

    with ModelServer(talk) as model:
        agent = account.agent("factory", upstream={"base_url": model.url, "model": MODEL})
        call_id = call_from(account.agent(), None, caller(f"I take {word}."))
        [replay] = account.api.get(f"/v1/calls/{call_id}/scenario").json()["suite"]["scenarios"]
        own = {"name": "Our own", "script": ["Are you open?"], "expect": replay["expect"]}
        suite = {"target": {"agent": agent.id}, "scenarios": [replay, own], "repeats": 1 if is_over else 10}
        run = finished(account.api, account.api.post("/v1/test-runs", json=suite))
    if is_over:
        assert len(account.sql("SELECT 1 FROM test_results WHERE run_id = %s", run["id"])) == 2
        erase_call(account, call_id)
        assert account.sql("SELECT scenario FROM test_results WHERE run_id = %s", run["id"]) == [(1,)]
    assert run["status"] == ("finished" if is_over else "cancelled")
    eventually(lambda: word not in account.stored_text())
