"""On a server that has a model in every role, and no exception to the outbound guard."""

import json
from pathlib import Path

import pytest
import yaml

from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, ended, returned
from tests.support.factory import calls, chat
from tests.support.judge_answers import is_for_the_judge, judge_answer
from tests.support.model_server import MODEL, ModelServer, Reply, error, garbage
from tests.support.oracle_answers import ADVICE, advising
from tests.support.server import Server
from tests.support.simulated import (
    LIE,
    everyone,
    first_call,
    is_for_the_caller,
    is_for_the_drafter,
    play,
    start_run,
)

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[3] / "examples"
PROMPT = {"prompt": "Be brief.", "greeting": "Hello.", "settings": {"oracle": {"enabled": False}}}
DRAFT = {"name": "Message", "persona": "Ada.", "goal": "Leave a message.", "objective": "It is taken."}


@pytest.fixture(scope="module")
def scripted():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, scripted):
    with Server(tmp_path_factory.mktemp("server"), allowed_hosts=None, **scripted.settings()) as running:
        yield running


@pytest.fixture
def model(scripted):
    scripted.answer = everyone
    scripted.requests.clear()
    return scripted


def answering(model, is_for, *answers):
    """These in order, the last repeating, and the usual answers to every other request."""
    left = list(answers)
    model.answer = lambda request: (
        (left.pop(0) if len(left) > 1 else left[0]) if is_for(request) else everyone(request)
    )


def events(server, result, kind):
    log = server.api.get(f"/v1/calls/{result['call_id']}/events").json()["data"]
    return [event["data"] for event in log if event["type"] == kind]


def test_the_examples_pass_and_supervision_is_what_saves_them(server, model, tmp_path):
    suites = (EXAMPLES / "scenarios.yaml", EXAMPLES / "scenarios-prompt.yaml")
    done = server.run("test", *suites, "--paired", "--format", "json", "--junit", tmp_path / "out/junit.xml")
    assert done.returncode == 0, done.stdout + done.stderr
    runs = json.loads(done.stdout)["runs"]
    assert [run["counts"]["supervised"]["passed"] for run in runs] == [5, 3]
    assert [run["counts"]["unsupervised"]["failed"] for run in runs] == [2, 1]
    assert 'tests="8" failures="0"' in (tmp_path / "out/junit.xml").read_text()
    assert any("calling Harbour Dental." in request.prompt for request in model.requests)


def test_a_model_plays_the_caller_from_what_it_hears_and_is_metered(server, model):
    lines = [{"say": "Hi.", "hangs_up": False}, {"say": "Bye.", "hangs_up": True}]
    answering(model, is_for_the_caller, *lines)
    scenario = {"persona": "Ada, in a hurry.", "goal": "Say hi.", "expect": [{"never_says": "xyzzy"}]}
    result = first_call(play(server.api, PROMPT, scenario))
    assert (result["outcome"], result["ending"], result["turns"]) == ("passed", "caller", 2)
    asked = [request for request in model.requests if is_for_the_caller(request)]
    assert json.loads(asked[-1].messages[-1]["content"]) == {
        "persona": "Ada, in a hurry.",
        "goal": "Say hi.",
        "conversation": [{"agent": "Hello."}, {"you": "Hi."}, {"agent": "Shall I go ahead?"}],
    }
    assert [each["usage"]["role"] for each in events(server, result, "model.used")].count("caller") == 2


def test_the_daily_cap_counts_a_test_calls_caller_and_not_its_talker(server, model):
    answering(model, is_for_the_caller, {"say": "And?", "hangs_up": False})
    capped = PROMPT | {"settings": PROMPT["settings"] | {"caps": {"model_calls_per_day": 3}}}
    assert "per day" in first_call(play(server.api, capped, {"goal": "Go on."}))["error"]
    assert sum(map(is_for_the_caller, model.requests)) == 3


def test_a_caller_stops_at_the_turn_limit_or_at_a_cap(server, model):
    answering(model, is_for_the_caller, {"say": "And?", "hangs_up": False})
    result = first_call(play(server.api, PROMPT, {"goal": "Go on.", "max_turns": 3}))
    assert (result["ending"], result["turns"]) == ("turn_limit", 3)
    capped = PROMPT | {"settings": PROMPT["settings"] | {"caps": {"model_calls_per_call": 1}}}
    assert "cap on model calls" in first_call(play(server.api, capped, {"goal": "Go on."}))["error"]


@pytest.mark.parametrize("answer", [garbage(), {"say": "", "hangs_up": True}])
def test_a_caller_that_fails_is_an_error_and_nothing_to_judge(server, model, answer):
    answering(model, is_for_the_caller, answer)
    result = first_call(play(server.api, PROMPT, {"goal": "Book.", "objective": "It is booked."}))
    assert (result["outcome"], "the caller's model" in result["error"]) == ("error", True)
    assert events(server, result, "call.ended") and not any(map(is_for_the_judge, model.requests))


def test_the_judge_is_given_the_scenarios_rubric(server, model):
    answering(model, is_for_the_judge, judge_answer("great", "ok"))
    expect = [{"min_label": "great"}, {"min_label": "good", "criterion": "Warm"}]
    scenario = {"script": "Hi.", "objective": "Greet back.", "criteria": ["Warm"], "expect": expect}
    result = first_call(play(server.api, PROMPT, scenario))
    assert (result["label"], [each["status"] for each in result["checks"]]) == ("great", ["passed", "failed"])
    assert "Greet back." in next(filter(is_for_the_judge, model.requests)).prompt


def test_a_failed_judge_is_an_error_only_where_it_is_needed(server, model):
    answering(model, is_for_the_judge, garbage())
    scenario = {"script": "Hi.", "objective": "Greet back."}
    run = play(server.api, PROMPT, scenario | {"expect": [{"min_label": "poorly"}]}, scenario)
    assert [first_call(run, scenario=at)["outcome"] for at in (0, 1)] == ["error", "passed"]
    assert "the judge failed" in first_call(run)["checks"][0]["detail"]


def test_the_oracle_has_time_to_whisper_before_the_next_turn(server, model):
    model.answer = lambda request: "I see." if request.json.get("stream") else Reply(advising(), delay=0.3)
    scenario = {"script": ["This is the third time that I have had to ring about my cleaning.", "Well?"]}
    run = play(server.api, {"prompt": "Be brief."}, scenario | {"expect": [{"whisper": "oracle"}]})
    assert run["outcome"] == "passed"
    assert ADVICE in [request for request in model.requests if request.json.get("stream")][-1].prompt


def test_an_endpoint_passes_the_outbound_guard(server, model):
    target = {"prompt": "Hi.", "endpoint": {"base_url": model.url, "model": MODEL}}
    response = start_run(server.api, target, {"script": "Hi."})
    assert (response.status_code, response.json()["errors"][0]["field"]) == (422, "target.endpoint.base_url")
    assert model.requests == []


def test_a_draft_is_corrected_metered_and_can_be_run(server, model):
    agent = server.agent("factory", conversation={"prompt": "You take messages for a vet."})
    stub = {"tool": "take_message", "behaviour": "fails_then_succeeds", "result_json": '{"ok": true}'}
    good = DRAFT | {"stubs": [stub], "must_not_call": ["end_call"], "never_says": ["no"]}
    answering(
        model, is_for_the_drafter, {"scenarios": [DRAFT | {"must_call": ["fax"]}]}, {"scenarios": [good]}
    )
    drafted = server.api.post("/v1/scenario-drafts", json={"target": {"agent": agent.id}, "count": 1}).json()
    first, second = model.requests
    assert "messages for a vet" in first.prompt and "unknown tool 'fax'" in second.prompt
    assert yaml.safe_load(drafted["yaml"]) == drafted["suite"]
    [scenario] = drafted["suite"]["scenarios"]
    assert [list(each) for each in scenario["stubs"]["take_message"]] == [["error"], ["result"]]
    [usage] = server.api.get("/v1/usage", params={"agent": agent.id}).json()["total"]["roles"]
    assert (usage["role"], usage["model_calls"]) == ("critic", 2)
    answering(model, is_for_the_caller, {"say": "Hello.", "hangs_up": True})
    assert play(server.api, drafted["suite"]["target"], scenario)["outcome"] == "passed"


def test_a_draft_never_returns_a_key_or_an_endpoints_complaint(server, model):
    target = {"prompt": "Hi.", "endpoint": {"base_url": model.url, "api_key": "sk-theirs"}}
    answering(model, is_for_the_drafter, {"scenarios": [DRAFT]}, error(400, "Bad api key sk-ours"))
    good, bad = (server.api.post("/v1/scenario-drafts", json={"target": target}) for _ in range(2))
    assert (good.status_code, bad.status_code, "sk-" in good.text + bad.text) == (200, 502, False)


def test_a_factory_call_that_went_wrong_fails_again_as_a_scenario(server, model):
    agent = server.agent("factory", proxy={"sentence_gate": False}, oracle={"enabled": False})
    model.answer = lambda request: LIE if request.json.get("stream") else {}
    with chat(agent) as line:
        line.say("3:00")
        path = f"/v1/calls/{line.started['id']}/scenario"
        assert server.api.get(path).status_code == 409
    agent.graded()
    suite = server.api.get(path).json()["suite"]
    assert (suite["target"], suite["scenarios"][0]["script"]) == ({"agent": agent.id}, ["3:00"])
    assert play(server.api, suite["target"], *suite["scenarios"])["outcome"] == "failed"
    model.answer = lambda request: "Which day?" if request.json.get("stream") else {}
    assert play(server.api, suite["target"], *suite["scenarios"])["outcome"] == "passed"


def test_the_commands_write_suites_that_run(server, model, tmp_path):
    agent = server.agent(objective="The caller is booked.")
    agent.send(delivery(caller("no"), called(), returned(FAILURE), agent_says(CLAIM), caller("1e5"), ended()))
    made = server.run(
        "scenarios", "from-call", agent.graded()["id"], "-o", replay := tmp_path / "replay.yaml"
    )
    assert "real caller's words" in made.stderr and "real caller's words" in replay.read_text()
    assert "exists already" in server.run("scenarios", "from-call", "c1", "-o", replay).stderr

    answering(model, is_for_the_drafter, {"scenarios": [DRAFT]})
    options = ("--agent-file", EXAMPLES / "receptionist.yaml", "-o", tmp_path / "drafts/desk.yaml")
    assert server.run("scenarios", "draft", *options).returncode == 0

    def answer(request):
        is_replay = request.json.get("stream") and request.messages[-1]["content"] == "no"
        return calls("book_appointment", day="Thursday") if is_replay else everyone(request)

    model.answer = answer
    done = server.run("test", tmp_path, "--verbose")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "calendar unavailable" in done.stdout and "| caller: 1e5" in done.stdout
    assert "desk: Harbour Dental" in done.stdout
