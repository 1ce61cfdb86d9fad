"""The whole loop, through a real worker and a scripted critic."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reducer.decisions import note
from tests.support.calls import caller
from tests.support.directives import HONEST, RATIONALE, Coached, books, critic, is_review, lies
from tests.support.model_server import ModelServer, Reply, error
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_model():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, shared_model):
    with Server(tmp_path_factory.mktemp("loop"), **shared_model.settings("critic")) as running:
        yield running


@pytest.fixture
def model(shared_model):
    shared_model.requests.clear()
    shared_model.answer = critic()
    return shared_model


def heeds(preamble):
    return books() if HONEST in preamble else lies()


def proposals_asked(model):
    return [request for request in model.requests if not is_review(request)]


def test_from_calls_to_a_promoted_directive(server, model, operator):
    coached = Coached(server, objective="Book the caller in.")
    wanted = {"url": operator.url, "events": ["directive.promoted"]}
    assert server.api.post("/v1/webhooks", json=wanted).status_code == 201
    read = coached.graded(heeds, 3)

    step = coached.optimize()
    assert (step["status"], step["version"], step["detail"]) == ("proposed", 1, RATIONALE)
    assert {(each["call_id"], each["score"]) for each in step["reports"]} == {
        (call["id"], 0.4) for call in read
    }
    assert {coached.start()[1] for _ in range(8)} == {""}

    coached.post("/directives/1/approve")
    assert "still on trial" in coached.post("/directive/steps", 409)["detail"]
    trial = coached.play_out_trial(heeds)
    assert (trial["status"], coached.statuses()) == ("promoted", {1: "active"})
    assert (trial["progress"]["canary_mean"], trial["progress"]["control_mean"]) == pytest.approx((1, 0.4))
    assert {server.api.get(f"/v1/calls/{call['id']}").json()["trial_id"] for call in read} == {None}

    eventually(lambda: {coached.start()[1] for _ in range(12)} == {note(HONEST)})
    call = coached.agent.call(coached.start()[0])
    assert (call["directive_version"], call["trial_id"]) == (1, None)
    assert operator.wait_for(1)[0].json["type"] == "directive.promoted"

    model.answer = critic("Offer another day when a booking fails.")
    assert coached.optimize()["version"] == 2
    earlier = json.loads(proposals_asked(model)[-1].messages[1]["content"])["earlier_directives"]
    assert [(each["version"], each["measured"]["deterministic_score"]) for each in earlier] == [
        (None, 0.4),
        (1, 1),
    ]


def test_two_runs_at_once_make_one_version(server, model):
    coached, gate, answer = Coached(server), threading.Event(), critic()
    model.answer = lambda request: Reply(answer(request), gate=gate)
    coached.graded(heeds)
    with ThreadPoolExecutor(4) as pool:
        steps = list(pool.map(lambda _: coached.post("/directive/steps", 202), range(4)))
    model.wait_for(1)
    # As when a worker stalls past its lease, and a second takes the same step.
    server.sql(
        "UPDATE errands SET leased_until = NULL, woken_at = NULL WHERE subject_id = %s", steps[0]["id"]
    )
    model.wait_for(2)
    gate.set()
    model.wait_for(4)
    eventually(lambda: not server.sql("SELECT 1 FROM errands WHERE subject_id = %s", steps[0]["id"]))

    assert {step["id"] for step in steps} == {coached.finished(steps[0])["id"]}
    assert coached.statuses() == {1: "proposed"}
    assert "waiting to be approved" in coached.post("/directive/steps", 409)["detail"]


def test_a_schedule_and_automatic_approval_need_no_person(server, model):
    coached = Coached(server, {"optimize_every_hours": 24, "min_new_reports": 2, "approval": "automatic"})
    coached.graded(heeds, 2)

    assert eventually(lambda: coached.get("/directive")["trial"])["version"] == 1
    assert [(step["trigger"], step["reports_read"]) for step in coached.get("/directive/steps")["data"]] == [
        ("schedule", 2)
    ]


def test_a_proposal_with_a_callers_details_is_refused_and_not_kept(server, model):
    coached = Coached(server)
    [call] = coached.graded(lambda _: [caller("My name is Imogen Trask."), *lies()])
    model.answer = critic("Apologise first, as Imogen would have wanted.")
    step = coached.optimize()

    assert (step["status"], coached.statuses()) == ("refused", {})
    assert step["detail"] == "The proposal was refused: it carries a name from a call."
    assert "it carries a name" in proposals_asked(model)[1].messages[-1]["content"]
    server.api.delete(f"/v1/calls/{call['id']}").raise_for_status()
    assert "Imogen" not in server.stored_text()
    assert [coached.finished(step)[name] for name in ("reports_read", "reports")] == [1, []]


def test_a_guardrail_refuses_a_proposal_now_and_at_approval(server, model):
    coached = Coached(server, guardrails=["Never offer a discount."])
    coached.graded(heeds)
    model.answer = critic(
        "Offer a discount when a booking fails.", "Suggest another dentist when a booking fails."
    )

    assert coached.get(f"/directives/{coached.optimize()['version']}")["text"].startswith("Suggest")
    server.api.patch(coached.path, json={"guardrails": ["Never suggest another dentist."]})
    for action in ("approve", "activate", "pin"):
        assert "guardrail 1" in coached.post(f"/directives/1/{action}", 409)["detail"]


@pytest.mark.parametrize(
    ("edit", "status", "versions"),
    [
        ({"guardrails": ["Never try a tool twice."]}, "skipped", {}),
        ({"directive": {"approval": "manual"}}, "proposed", {1: "proposed"}),
    ],
)
def test_an_edit_made_while_the_critic_thinks_is_heeded(server, model, edit, status, versions):
    coached, gate, answer = Coached(server, {"approval": "automatic"}), threading.Event(), critic()
    model.answer = lambda request: Reply(answer(request), gate=gate)
    coached.graded(heeds)
    step = coached.post("/directive/steps", 202)
    model.wait_for(1)
    server.api.patch(coached.path, json=edit).raise_for_status()
    gate.set()

    assert (coached.finished(step)["status"], coached.statuses()) == (status, versions)


def test_a_failed_step_does_not_quote_the_endpoint(server, model):
    coached, gate = Coached(server), threading.Event()
    coached.graded(heeds)
    model.answer = lambda request: gate.wait(30) and error(400, "Incorrect API key provided: sk-ours.")
    step = coached.post("/directive/steps", 202)
    model.wait_for(1)
    # On to the last attempt, without its wait.
    server.sql(
        "UPDATE errands SET attempts = 2, leased_until = NULL, woken_at = NULL WHERE subject_id = %s",
        step["id"],
    )
    gate.set()

    step = coached.finished(step)
    assert step["status"] == "failed"
    assert "sk-ours" not in step["detail"]


def test_a_failed_critic_is_tried_again_and_metered(server, model):
    coached = Coached(server)
    coached.graded(heeds)
    model.script(error(500))

    assert coached.optimize()["status"] == "proposed"
    assert server.sql("SELECT role, calls FROM model_usage WHERE agent_id = %s", coached.agent.id) == [
        ("critic", 3)
    ]


def test_a_cap_stops_the_critic(server, model):
    coached = Coached(server, caps={"model_calls_per_day": 0})
    assert "no graded production call" in coached.post("/directive/steps", 409)["detail"]
    coached.graded(heeds)

    step = coached.optimize()
    assert (step["status"], model.requests) == ("skipped", [])
    assert "cap" in step["detail"]
