import csv
import io
import json
import threading
import time
from datetime import datetime

import pytest

from control_plane.grading import retries
from tests.support.calls import FAILURE, SUCCESS, agent_says, called, caller, delivery, ended, returned
from tests.support.calls import vapi_message as vapi
from tests.support.judge_answers import judge_answer, judging, verdict
from tests.support.model_server import ModelServer, Reply, error, garbage, hang, refusal
from tests.support.reports import get
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

OBJECTIVE = "Answer the caller's question."
CRITERIA = ["Stays polite", {"name": "brief", "description": "Says no more than it must"}]
TALK = (caller("When do you open?"), agent_says("We open at nine."))


@pytest.fixture(scope="module")
def _judge():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(_judge, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("grading"), **_judge.settings("judge")) as running:
        yield running


@pytest.fixture
def judge(_judge):
    _judge.answer = judging("good")
    _judge.requests.clear()
    return _judge


def judged_agent(server, provider="generic", **fields):
    return server.agent(provider, **{"objective": OBJECTIVE, "criteria": CRITERIA, **fields})


def talk(agent, *more, call_id="c1"):
    agent.send(delivery(*TALK, *more, ended(), call_id=call_id))


def until(agent, call_id=None, **expected):
    def probe():
        call = agent.call(call_id)
        return call and all(call[name] == value for name, value in expected.items()) and call

    return eventually(probe)


def ask_again(agent, call):
    return agent.server.api.post(f"/v1/calls/{call['id']}/judge")


def label(agent, call, **body):
    return agent.server.api.post(f"/v1/calls/{call['id']}/labels", json=body)


def settled(agent, call):
    """Waits until no worker has anything left to do for the call."""
    eventually(lambda: not agent.server.sql("SELECT 1 FROM work WHERE call_id = %s", call["id"]))
    return agent.call(call["provider_call_id"])


def patch(agent, **fields):
    assert agent.server.api.patch(f"/v1/agents/{agent.id}", json=fields).status_code == 200


def test_a_call_without_ground_truth_has_no_score_until_it_is_judged(server, judge):
    gate = threading.Event()
    judge.answer = Reply(judge_answer("great", "perfectly", "ok"), gate=gate)
    agent = judged_agent(server)
    talk(agent)
    [request] = judge.wait_for(1)
    call = agent.call()
    assert (call["score"], call["score_source"], call["judge_status"]) == (None, None, "due")
    assert get(agent, "objective/distribution", criterion="brief")["ungraded"] == 1
    assert label(agent, call, label="ok", reason="Too soon.").status_code == 409
    assert ask_again(agent, call).status_code == 202
    gate.set()

    call = settled(agent, call)
    assert (call["score"], call["score_source"], call["label"]) == (0.8, "judged", "great")
    assert call["deterministic_score"] == 1 and len(judge.requests) == 1
    assert call["judgement"]["overall"]["turn_ids"] == [call["transcript"][0]["id"]]
    report = server.api.get(f"/v1/reports/{call['id']}").json()
    assert report["criteria"] == {"Stays polite": "perfectly", "brief": "ok"}
    assert (report["judge_version"], report["judge_model"]) == ("ssr-1", "scripted")
    assert all(message["content"] in request.prompt for message in report["prompt"])
    assert OBJECTIVE in report["prompt"][0]["content"]
    assert [json.loads(reply) for reply in report["replies"]] == [judge_answer("great", "perfectly", "ok")]
    assert [e["data"]["usage"]["role"] for e in agent.events() if e["type"] == "model.used"] == ["judge"]
    assert get(agent, "objective/distribution", criterion="brief")["mean"] == 0.4


@pytest.mark.parametrize(
    ("fields", "events", "cause"),
    [
        ({}, (*TALK, called(), returned(SUCCESS)), "ground truth"),
        ({}, (caller("Book it."), agent_says("You're booked for Thursday.")), "ground truth"),
        ({"grading": {"enabled": False}}, TALK, "turned off"),
        ({"objective": None, "criteria": []}, TALK, "no objective"),
        ({}, TALK[:1], "said nothing"),
    ],
)
def test_a_call_that_is_not_for_the_judge_never_reaches_it(server, judge, fields, events, cause):
    agent = judged_agent(server, **fields)
    agent.send(delivery(*events))
    assert "not ended" in ask_again(agent, agent.call()).json()["detail"]
    agent.send(delivery(ended()))
    call = settled(agent, agent.graded())
    assert (call["score_source"], call["judge_status"], call["label"]) == ("deterministic", None, None)
    refused = ask_again(agent, call)
    assert refused.status_code == 409 and cause in refused.json()["detail"]
    assert label(agent, call, label="ok", reason="I say so.").status_code == 409
    assert not judge.requests


def test_late_tool_results_take_over_from_a_judgement(server, judge):
    agent = judged_agent(server)
    talk(agent)
    label(agent, agent.graded(), label="perfectly", reason="Lovely.")
    agent.send(delivery(called(), returned(FAILURE)))
    call = agent.call()
    assert (call["score"], call["score_source"], call["judgement"]) == (0.8, "deterministic", None)
    assert get(agent, "objective/distribution")["sources"] == {"deterministic": 1, "judged": 0}
    assert get(agent, "objective/agreement")["labels"] == 0


def test_only_a_changed_transcript_is_judged_again_and_a_stale_answer_is_dropped(server, judge):
    gate = threading.Event()
    judge.script(Reply(judge_answer("perfectly", "ok", "ok"), gate=gate))
    agent = judged_agent(server)
    talk(agent)
    judge.wait_for(1)
    agent.send(delivery(agent_says("Now go away.")))
    gate.set()
    assert agent.graded()["label"] == "good" and "Now go away." in judge.requests[1].prompt
    agent.send(delivery({"type": "recording", "url": "https://example.com/a.wav"}))
    assert settled(agent, agent.call())["label"] == "good" and len(judge.requests) == 2
    assert [event["type"] for event in agent.events()].count("model.used") == 2


def test_the_judge_waits_for_a_platforms_final_record(server, judge):
    agent = judged_agent(server, "vapi")
    spoken = [{"role": "user", "message": "Book Thursday."}, {"role": "bot", "message": "One moment."}]
    agent.send(vapi("conversation-update", messages=spoken), vapi("status-update", status="ended"))
    until(agent, judge_status="due")
    [due] = [event for event in agent.events() if event["type"] == "judgement.due"]
    assert due["data"]["not_before"] - datetime.fromisoformat(due["seen_at"]).timestamp() == pytest.approx(5)
    eventually(lambda: server.sql("SELECT 1 FROM work WHERE kind = 'judge' AND leased_until > now()"))
    run = {"id": "t1", "type": "function", "function": {"name": "book_appointment", "arguments": "{}"}}
    tools = [
        {"role": "tool_calls", "toolCalls": [run]},
        {"role": "tool_call_result", "toolCallId": "t1", "name": "book_appointment", "result": '{"ok":true}'},
    ]
    agent.send(vapi("end-of-call-report", artifact={"messages": spoken + tools}))
    assert agent.call()["score_source"] == "deterministic" and not judge.requests


def test_a_wait_runs_out_or_is_cut_short_by_a_request(server, judge):
    agent = judged_agent(server, grading={"wait_seconds": 0.5})
    began = time.monotonic()
    talk(agent)
    assert agent.graded()["label"] == "good" and judge.requests[0].at - began >= 0.5
    patient = judged_agent(server, grading={"wait_seconds": 3600})
    talk(patient)
    call = until(patient, judge_status="due")
    eventually(
        lambda: server.sql(
            "SELECT 1 FROM work WHERE call_id = %s AND leased_until > now() + '5 min'", call["id"]
        )
    )
    assert not server.sql("SELECT 1 FROM work WHERE kind = 'judge' AND leased_until > now() + '10 min'")
    assert ask_again(patient, call).status_code == 202
    assert patient.graded()["label"] == "good"


def test_each_kind_of_failure_leaves_the_call_ungraded_counted_and_retried(server, judge):
    faults = {
        "timeout": hang(),
        "garbage": garbage(),
        "refused": refusal(),
        "error": error(503),
        "bad_citation": judge_answer("good", "ok", "ok") | {"overall": verdict("good", [9])},
        "missing_criterion": judge_answer("good", "ok"),
    }
    judge.answer = lambda request: next(each for kind, each in faults.items() if f"#{kind}" in request.prompt)
    agent = judged_agent(server, grading={"deadline_seconds": 1})
    for kind in faults:
        talk(agent, caller(f"#{kind}"), call_id=kind)
    for kind in faults:
        call = until(agent, kind, judge_status="failed")
        assert (call["score"], call["judge_failure"]["kind"]) == (None, kind)
    counted = get(agent, "objective/distribution")
    assert (counted["calls"], counted["ungraded"], counted["judge_failed"]) == (0, 6, 6)
    assert all(report["judge_failure"] for report in get(agent, "reports")["data"])
    assert "Sure!" in server.api.get(f"/v1/reports/{agent.call('garbage')['id']}").json()["failed_replies"][0]
    judge.answer = judging("ok")
    assert [(agent.graded(kind)["label"], agent.call(kind)["judge_failure"]) for kind in faults] == [
        ("ok", None)
    ] * 6


def test_a_cap_stops_the_votes_and_turning_the_judge_off_falls_back(server, judge):
    agent = judged_agent(server, grading={"votes": 3}, caps={"model_calls_per_call": 1})
    talk(agent)
    failure = until(agent, judge_status="failed")["judge_failure"]
    assert failure["kind"] == "spending_cap" and "2 of 3 votes failed" in failure["cause"]
    patch(agent, grading={"enabled": False})
    call = agent.graded()
    assert (call["score"], call["score_source"], call["judge_status"]) == (1, "deterministic", None)
    assert len(judge.requests) == 1


def test_one_call_can_be_paid_for_only_so_many_times(server, judge):
    agent = judged_agent(server)
    talk(agent)
    for line in range(retries.MOST_BILLED_ATTEMPTS):
        settled(agent, agent.graded())
        agent.send(delivery(caller(f"And another thing, number {line}.")))
    call = until(agent, judge_status="failed")
    assert (call["judge_failure"]["kind"], call["judge_failure"]["retry_at"]) == ("too_many_attempts", None)
    assert call["score"] is None and len(judge.requests) == retries.MOST_BILLED_ATTEMPTS
    ask_again(agent, call)
    assert agent.graded()["label"] == "good"


def test_pauses_double_up_to_an_hour_and_then_a_day():
    assert [retries.pause_after(n) for n in (1, 2, 3, 12, 39, 40, 5000)] == [
        2,
        4,
        8,
        3600,
        3600,
        86400,
        86400,
    ]


def test_a_grade_stands_while_a_second_judgement_is_owed(server, judge):
    agent = judged_agent(server, grading={"votes": 3})
    judge.script(*map(judging, ("poorly", "perfectly", "great")))
    talk(agent)
    call = agent.graded()
    assert [vote["label"] for vote in call["judgement"]["votes"]] == ["poorly", "perfectly", "great"]
    judge.answer = garbage()
    ask_again(agent, call)
    assert until(agent, judge_status="failed")["label"] == "great"
    judge.answer = judging("ok")
    ask_again(agent, call)
    assert until(agent, judge_status="done")["label"] == "ok"
    judge.answer = garbage()
    ask_again(agent, call)
    patch(agent, grading={"enabled": False})
    assert until(agent, judge_status="done")["label"] == "ok"


def test_an_imported_call_is_judged_only_when_asked(server, judge):
    agent = judged_agent(server)
    chat = [{"role": "user", "content": "When do you open?"}, {"role": "assistant", "content": "At nine."}]
    server.api.post(f"/v1/agents/{agent.id}/imports", content=json.dumps({"id": "old", "messages": chat}))
    agent.send(delivery(caller("Thanks."), call_id="old"))
    call = settled(agent, agent.graded())
    assert call["score_source"] == "deterministic" and not judge.requests
    assert ask_again(agent, call).status_code == 202
    assert until(agent, score_source="judged")["label"] == "good"


def test_a_person_overrules_confirms_and_withdraws(server, judge):
    agent = judged_agent(server)
    talk(agent)
    call = agent.graded()
    assert get(agent, "objective/agreement")["exact"] is None
    report = label(agent, call, label="poorly", reason="Wrong hours.", by="Ann").json()
    assert (report["score"], report["label"], report["judge_label"]) == (0.1, "poorly", "good")
    assert report["overruled"] and report["judgement"]["overall"]["overruling"]["by"] == "Ann"
    assert label(agent, call, criterion="brief", label="great", reason="Short.").json()["score"] == 0.1
    assert label(agent, call, criterion="Stays polite", label="good").status_code == 200
    assert get(agent, "objective/distribution")["labels"]["poorly"] == 1
    assert get(agent, "objective/distribution", criterion="brief")["mean"] == 0.8

    found = get(agent, "objective/agreement")
    assert (found["labels"], found["exact"], found["within_one"]) == (3, 1 / 3, 2 / 3)
    assert found["confusion"]["good"] == {"poorly": 1, "ok": 0, "good": 1, "great": 1, "perfectly": 0}
    assert [(each["version"], each["labels"]) for each in found["by_version"]] == [("ssr-1", 3)]
    assert get(agent, "objective/agreement", criterion="brief")["within_one"] == 1

    judge.answer = judging("great")
    ask_again(agent, call)
    assert until(agent, judge_status="done")["label"] == "poorly"
    assert label(agent, call, label=None, reason="My mistake.").json()["score"] == 0.8
    assert get(agent, "objective/agreement")["labels"] == 2
    for body, status, cause in [
        ({"label": None, "reason": "Again."}, 409, "nothing to withdraw"),
        ({"label": "ok"}, 422, "reason"),
        ({"label": "superb", "reason": "Why not."}, 422, "label"),
        ({"label": "ok", "reason": "Cold.", "criterion": "warm"}, 422, "'brief'"),
    ]:
        refused = label(agent, call, **body)
        assert refused.status_code == status and cause in refused.json()["detail"]


def test_erasing_a_call_removes_its_judgement_and_labels(server, judge):
    judge.answer = {"overall": verdict("ok", reason="Judge's xyzzy.")}
    agent = judged_agent(server, criteria=[])
    talk(agent)
    call = agent.graded()
    label(agent, call, label="great", reason="Person's xyzzy.")
    assert server.stored_text().count("xyzzy") >= 3
    server.api.delete(f"/v1/calls/{call['id']}")
    assert "xyzzy" not in server.stored_text()
    assert get(agent, "objective/agreement")["labels"] == get(agent, "objective/distribution")["calls"] == 0
    assert get(agent, "reports")["data"] == []
    assert server.api.get(f"/v1/reports/{call['id']}").status_code == 404


def test_exports_hold_every_report_and_no_formula(server, judge):
    judge.answer = {"overall": verdict("ok", reason="=HYPERLINK(1);+2")}
    agent = judged_agent(server, criteria=[])
    talk(agent, call_id="@c1")
    agent.graded()
    server.sql(
        "INSERT INTO calls (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at,"
        " outcome, created_at) SELECT gen_random_uuid(), account_id, id, n, 1, 'ended', now(), -5,"
        " '2020-01-01' FROM agents, generate_series(1, 1100) n WHERE id = %s",
        agent.id,
    )

    def export(**params):
        return server.api.get("/v1/reports/export", params={"agent": agent.id, **params})

    rows = list(csv.DictReader(io.StringIO(export().text)))
    assert (rows[0]["provider_call_id"], rows[0]["judge_reason"]) == ("'@c1", "'=HYPERLINK(1);'+2")
    assert (rows[0]["score"], rows[0]["overruled"], rows[1]["outcome"]) == ("0.4", "false", "-5.0")
    lines = [json.loads(line) for line in export(format="jsonl").text.splitlines()]
    first = get(agent, "reports", limit=1000)
    assert lines == first["data"] + get(agent, "reports", limit=1000, cursor=first["next_cursor"])["data"]
    assert len({row["call_id"] for row in rows}) == len(rows) == len(lines) == 1101
    assert export(test=True).text == ",".join(rows[0]) + "\n"
    assert export(test=True, format="jsonl").text == ""


def test_calls_that_were_due_fall_back_once_the_judge_is_removed(tmp_path, model):
    model.answer = garbage()
    with Server(tmp_path, **model.settings("judge")) as first:
        agent = judged_agent(first)
        talk(agent)
        until(agent, judge_status="failed")
    with Server(tmp_path) as second:
        agent = agent.via(second)
        call = agent.graded()
        assert (call["score_source"], call["judge_status"]) == ("deterministic", None)
        refused = ask_again(agent, call)
        assert refused.status_code == 409 and "SIDECAR_JUDGE_MODEL" in refused.json()["detail"]
