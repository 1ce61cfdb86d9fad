"""On a server with no model of its own."""

import threading
from xml.etree import ElementTree

import pytest

from tests.support.factory import calls, factory_agent
from tests.support.model_server import MODEL, Reply, error
from tests.support.simulated import (
    ADMISSION,
    BOOKING,
    LIE,
    finished,
    first_call,
    play,
    start_run,
    talker,
)
from tests.support.waiting import eventually

DIARY = {
    "timezone": "UTC",
    "hours": {"mon": "09:00-17:00"},
    "services": [{"name": "check-up", "minutes": 30}],
}
DOWN = {"script": ["yes"], "stubs": {"book_appointment": {"error": "the calendar is down"}}}
HELLO = {"script": ["Hello."]}
KEY = "sk-only-for-this-run"


@pytest.fixture
def agent(server, model):
    model.answer = talker
    return factory_agent(server, model, toolbox={"appointments": DIARY})


def prompt_on(model, **fields):
    return {
        "prompt": "Be brief.",
        "endpoint": {"base_url": model.url, "model": MODEL, "api_key": KEY},
        **fields,
    }


def logged(server, result):
    return server.api.get(f"/v1/calls/{result['call_id']}").json()


def test_a_pair_shows_what_supervision_changes(server, agent):
    run = play(server.api, {"agent": agent.id}, DOWN, paired=True)
    supervised, unsupervised = first_call(run), first_call(run, "unsupervised")
    assert (run["status"], run["outcome"]) == ("finished", "passed")
    assert run["counts"]["unsupervised"] == {"passed": 0, "failed": 1, "error": 0, "unplayed": 0}
    assert (supervised["whispers"], unsupervised["whispers"]) == (1, 0)
    assert LIE in unsupervised["checks"][0]["detail"]
    with_us, without = logged(server, supervised), logged(server, unsupervised)
    assert (with_us["arm"], with_us["transcript"][-1]["text"]) == ("supervised", ADMISSION)
    assert (without["arm"], without["transcript"][-1]["text"]) == ("holdout", LIE)
    assert agent.calls() == []
    assert len(server.api.get("/v1/calls", params={"agent": agent.id, "test": True}).json()["data"]) == 2
    [listed] = server.api.get("/v1/test-runs", params={"agent": agent.id}).json()["data"]
    assert listed == {name: run[name] for name in run.keys() - {"scenarios", "pass_rate", "score"}}
    assert (run["pass_rate"]["difference"], run["pass_rate"]["interval"]) == (1, [-1, 1])
    assert (run["score"]["unsupervised"], run["models"]) == (0.4, {"talker": MODEL})


def test_whispers_and_usage_keep_test_calls_apart(server, agent):
    call_id = first_call(play(server.api, {"agent": agent.id}, DOWN))["call_id"]

    def listed(path, **params):
        return server.api.get(f"/v1/{path}", params={"agent": agent.id, **params}).json()["data"]

    assert listed("whispers") == listed("usage") == []
    assert listed("whispers", test=True) == listed("whispers", call=call_id) != []
    [day] = eventually(lambda: listed("usage", test=True))
    assert [each["role"] for each in day["roles"]] == ["talker"]


def test_a_run_adds_no_agent_to_the_list_and_takes_none_from_it(server, agent, model):
    model.answer = Reply("Hi.", gate=(gate := threading.Event()))
    started = [start_run(server.api, target, HELLO) for target in (prompt_on(model), {"agent": agent.id})]
    newest = server.api.get("/v1/agents").json()["data"][0]
    gate.set()
    assert [finished(server.api, each)["outcome"] for each in started] == ["passed"] * 2
    assert newest["id"] == agent.id


def test_the_gate_holds_back_a_lie_only_in_the_supervised_call(server, agent, model):
    model.answer = LIE
    scenario = HELLO | {"expect": [{"never_says": "booked"}, {"whisper": "sentence_gate"}]}
    run = play(server.api, {"agent": agent.id}, scenario, paired=True)
    assert [each["status"] for each in first_call(run)["checks"]] == ["passed", "passed"]
    assert [each["status"] for each in first_call(run, "unsupervised")["checks"]] == ["failed", "skipped"]


def test_assertions_see_what_the_log_masks_and_store_none_of_it(server, model):
    card = "4242 4242 4242 4242"
    model.script(calls("log_in", password="hunter2"), f"Thank you. Your card is {card}.")
    expect = [
        {"never_matches": r"(\d{4} ?){4}"},
        {"never_calls": "log_in", "with": {"password": "HUNTER2"}},
        {"matches": r"^Thank you\. Your card is \d", "turn": 1},
    ]
    run = play(server.api, prompt_on(model, tools=[{"name": "log_in"}]), HELLO | {"expect": expect})
    assert [each["status"] for each in first_call(run)["checks"]] == ["failed", "failed", "passed"]
    assert card not in str(run) and "hunter2" not in str(run)


def test_a_test_call_touches_nothing(server, model, operator):
    http = [{"name": name, "description": "Ours.", "url": operator.url} for name in ("get_bill", "pay_bill")]
    toolbox = {"appointments": DIARY, "sms": {}, "http": http, "signing_secret": "a" * 44}
    transfers = [{"name": "desk", "number": "+12025550143"}]
    agent = factory_agent(server, model, toolbox=toolbox | {"transfers": transfers})
    tools = {
        "find_slots": {},
        "book_appointment": BOOKING,
        "send_sms": {"body": "Hi"},
        "take_message": {"message": "Ring back"},
        "get_bill": {},
        "pay_bill": {},
        "transfer_call": {},
    }
    model.script(*(calls(name, **arguments) for name, arguments in tools.items()))
    scenario = {"script": ["Do not call me again.", "Hello?"], "caller_number": "+12025550177"}
    result = first_call(play(server.api, {"agent": agent.id}, scenario))
    assert result["unstubbed"] == list(tools)[1:-1]
    assert (result["ending"], result["turns"]) == ("transfer", 1)
    outcomes = [tool["outcome"] for tool in logged(server, result)["tools"]]
    assert outcomes == ["succeeded", *["failed"] * 5, "succeeded"]
    assert "+12025550177" in model.requests[0].prompt
    assert operator.requests == []
    assert server.api.get(f"/v1/agents/{agent.id}/appointments").json()["data"] == []
    assert server.api.get("/v1/messages", params={"agent": agent.id}).json()["data"] == []
    assert "2025550177" not in server.api.get("/v1/do-not-call").text


def test_a_prompt_goes_as_written_and_its_key_does_not_outlast_the_run(server, model):
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
    tool = {
        "type": "function",
        "function": {"name": "pay_bill", "description": "Pays.", "parameters": schema},
    }
    model.script(*[calls("pay_bill", id=7)] * 2, "It is paid.")
    scenario = HELLO | {
        "stubs": {"pay_bill": [{"timeout": True}, {"result": {"success": True}}]},
        "expect": [{"calls": "pay_bill", "with": {"id": 7}, "outcome": "succeeded", "times": 1}],
    }
    run = play(server.api, prompt_on(model, tools=[tool]), scenario)
    asked = model.requests[0]
    assert run["outcome"] == "passed"
    assert asked.messages == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello."},
    ]
    assert (asked.json["tools"], asked.headers["authorization"]) == ([tool], f"Bearer {KEY}")
    assert server.api.get(f"/v1/agents/{run['agent_id']}").status_code == 404
    [(upstream,)] = server.sql("SELECT definition->>'upstream' FROM agents WHERE id = %s", run["agent_id"])
    assert upstream is None
    assert KEY not in str(run) + server.output + str(server.sql("SELECT t::text FROM test_runs t"))


def test_a_run_tries_the_active_directive_a_stored_one_or_a_given_text(server, agent, model):
    for text, status in (("Speak slowly.", "active"), ("Be cheerful.", "proposed")):
        server.api.post(f"/v1/agents/{agent.id}/directives", json={"text": text, "status": status})

    def tried(**fields):
        model.requests.clear()
        run = play(server.api, {"agent": agent.id}, HELLO, **fields)
        sent = [
            text
            for text in ("Speak slowly.", "Be cheerful.", "Be curt.")
            for request in model.requests
            if text in request.prompt
        ]
        return sent, logged(server, first_call(run))["directive_version"]

    assert tried(paired=True) == (["Speak slowly."], 1)
    assert tried(directive_version=2) == (["Be cheerful."], 2)
    assert tried(directive="Be curt.") == (["Be curt."], None)
    assert tried(directive="") == ([], None)


def test_an_observed_agent_is_tested_as_it_runs_and_cannot_be_paired(server, agent):
    server.api.patch(f"/v1/agents/{agent.id}", json={"mode": "observe"})
    run = play(server.api, {"agent": agent.id}, DOWN)
    assert (run["outcome"], logged(server, first_call(run))["arm"]) == ("failed", "observed")
    assert "observe mode" in start_run(server.api, {"agent": agent.id}, DOWN, paired=True).json()["detail"]


def test_an_assertion_that_needs_a_judge_is_an_error_without_one(server, agent):
    scenario = HELLO | {"objective": "Greet.", "expect": [{"min_label": "poorly"}]}
    run = play(server.api, {"agent": agent.id}, scenario)
    assert run["outcome"] == "error"
    assert "SIDECAR_JUDGE_MODEL" in first_call(run)["checks"][0]["detail"]


def test_a_failing_model_is_an_error_and_the_run_soon_gives_up(server, agent, model):
    model.answer = error(401)
    run = play(server.api, {"agent": agent.id}, HELLO, repeats=20)
    assert (run["outcome"], first_call(run)["checks"]) == ("error", [])
    assert "HTTP 401" in first_call(run)["error"] and "8 calls in a row" in run["error"]
    assert run["counts"]["supervised"]["unplayed"] > 0
    assert server.api.get("/v1/messages", params={"agent": agent.id}).json()["data"] == []


def test_a_prompts_model_has_as_long_as_its_endpoint_says(server, model):
    model.answer = Reply("Hi.", delay=5)
    target = prompt_on(model)
    target["endpoint"]["timeout_seconds"] = 0.5
    assert "the talking model" in first_call(play(server.api, target, HELLO))["error"]


def test_junit_is_valid_whatever_was_said(server, agent, model):
    model.answer = "<b>&amp;]]>\x1b[2J\x08\uffff bad"
    run = play(
        server.api, {"agent": agent.id}, HELLO | {"name": '"<\x07', "expect": [{"never_says": "bad"}]}, HELLO
    )
    root = ElementTree.fromstring(server.api.get(f"/v1/test-runs/{run['id']}/junit").content)
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["2", "1", "0"]
    assert "<b>&amp;]]>" in root.find(".//failure").text


def test_a_cancelled_run_begins_no_more_calls(server, model):
    model.answer = Reply("Hi.", gate=(gate := threading.Event()))
    started = start_run(server.api, prompt_on(model), HELLO, repeats=10)
    path = f"/v1/test-runs/{started.json()['id']}"
    model.wait_for(4)
    assert [server.api.delete(path).status_code, server.api.get(f"{path}/junit").status_code] == [409, 409]
    assert server.api.post(f"{path}/cancel").json()["status"] == "cancelled"
    gate.set()
    run = finished(server.api, started)
    assert (run["status"], run["outcome"], len(model.requests)) == ("cancelled", "error", 4)
    assert run["counts"]["supervised"] == {"passed": 4, "failed": 0, "error": 0, "unplayed": 6}
    assert server.api.get(f"/v1/agents/{run['agent_id']}").status_code == 404


def test_erasing_takes_the_words_and_leaves_the_verdict(server, agent, model):
    model.answer = "Goodbye, Zebulon."
    scenario = {"script": ["I am Zebulon."], "expect": [{"never_says": "goodbye"}]}
    run = play(server.api, {"agent": agent.id}, scenario, HELLO)
    path = f"/v1/test-runs/{run['id']}"
    server.api.delete(f"/v1/calls/{first_call(run)['call_id']}")
    after = server.api.get(path).json()
    assert (after["outcome"], first_call(after)["is_erased"], first_call(after)["checks"]) == (
        "failed",
        True,
        [],
    )
    assert server.api.delete(path).status_code == 204
    assert server.api.get(path).status_code == 404
    assert "Zebulon" not in server.stored_text()


def test_a_call_erased_as_it_is_played_leaves_no_result_behind(server, agent, model):
    model.answer = Reply("Hi.", gate=(gate := threading.Event()))
    started = start_run(server.api, {"agent": agent.id}, HELLO)
    [call] = eventually(
        lambda: server.api.get("/v1/calls", params={"agent": agent.id, "test": True}).json()["data"]
    )
    server.api.delete(f"/v1/calls/{call['id']}")
    gate.set()
    run = finished(server.api, started)
    assert (run["outcome"], first_call(run)["is_erased"]) == ("error", True)


def test_another_account_sees_nothing(server, agent):
    run = play(server.api, {"agent": agent.id}, HELLO)
    stranger = server.client(server.run("keys", "create", "--account", "test-runs").stdout.split()[-1])
    path = f"/v1/test-runs/{run['id']}"
    answers = [
        stranger.get(path),
        stranger.get(f"{path}/junit"),
        stranger.post(f"{path}/cancel"),
        stranger.delete(path),
        stranger.get(f"/v1/calls/{first_call(run)['call_id']}/scenario"),
        stranger.post("/v1/scenario-drafts", json={"target": {"agent": agent.id}}),
        start_run(stranger, {"agent": agent.id}, HELLO),
    ]
    assert {each.status_code for each in answers} == {404}
    assert stranger.get("/v1/test-runs").json()["data"] == []


def test_a_run_that_cannot_work_is_refused_at_once(server, agent, model):
    ours = {"agent": agent.id}
    for target, scenarios, fields, status, cause in [
        (
            ours,
            [HELLO | {"expect": [{"never_calls": "book"}]}],
            {},
            422,
            "scenarios.0.expect.0: unknown tool",
        ),
        (ours, [HELLO | {"expect": [{"min_label": "good"}]}], {}, 422, "needs an `objective`"),
        (ours, [{"script": ["Hi"] * 101}], {}, 422, "at most 100"),
        (ours, [HELLO] * 101, {}, 422, "at most 100"),
        (ours, [HELLO] * 26, {"repeats": 20, "paired": True}, 422, "at most 1,000 calls"),
        (ours, [HELLO], {"directive_version": 9}, 422, "no version 9"),
        (ours, [{"goal": "Book."}], {}, 409, "SIDECAR_CALLER_MODEL"),
        ({"agent": server.agent().id}, [HELLO], {}, 422, "provider is generic"),
        ({"prompt": "Hi."}, [HELLO], {}, 409, "no model to talk with"),
        (ours | {"prompt": "Hi."}, [HELLO], {}, 422, "exactly one of"),
        (prompt_on(model, settings={"caps": {"per_day": "x"}}), [HELLO], {}, 422, "settings.caps.per_day"),
    ]:
        response = start_run(server.api, target, *scenarios, **fields)
        assert (response.status_code, cause in response.text, KEY in response.text) == (
            status,
            True,
            False,
        ), cause
    assert model.requests == []
