"""Versions written by hand, on a server with no model."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from reducer.decisions import note
from tests.support.chats import Proxied, user
from tests.support.directives import Coached, books, does_nothing, lies
from tests.support.waiting import eventually


@pytest.fixture
def coached(server):
    return Coached(server)


def test_a_proposal_reaches_no_call_until_it_is_activated(coached):
    version = coached.write("Be brief.")
    assert coached.start("before")[1] == ""
    coached.post(f"/directives/{version}/activate")

    assert coached.start("after")[1] == note("Be brief.")
    assert [coached.agent.call(name)["directive_version"] for name in ("before", "after")] == [None, 1]
    assert coached.agent.call("after")["whispers"][0]["source"] == "directive"


def test_the_directive_follows_the_fixed_preamble_and_changes_no_definition(server):
    coached = Coached(server, preamble="We close at five.")
    coached.write("Be brief.", "active")

    assert coached.start()[1] == note("We close at five.\nBe brief.")
    assert (coached.get("")["version"], coached.get("")["preamble"]) == (1, "We close at five.")
    server.api.patch(coached.path, json={"preamble": None}).raise_for_status()
    assert coached.start()[1] == note("Be brief.")


def test_a_proxied_call_keeps_its_version_and_the_operators_prompt(server, model):
    proxied = Proxied(server, model)
    path, prompt = f"/v1/agents/{proxied.agent.id}/directives", {"role": "system", "content": "Ours."}
    server.api.post(path, json={"text": "First.", "status": "active"})
    proxied.say([prompt, user("Hello.")])
    proxied.settled(1)
    server.api.post(path, json={"text": "Second.", "status": "active"})
    for call_id in ("c1", "c2", None):
        proxied.say([prompt, user("Hello.")], call_id=call_id)

    assert [request.messages[0] for request in model.requests] == [prompt] * 4
    assert [request.messages[1]["content"] for request in model.requests] == [
        note(text) for text in ("First.", "First.", "Second.", "Second.")
    ]


def test_a_platform_that_pulls_gets_the_directive_with_its_first_pull(server):
    coached = Coached(server, provider="bland")
    coached.write("Be brief.", "active")

    def pulled():
        return server.http.get(coached.agent.fields["pull_url"], params={"call_id": "c1"}).json()["note"]

    assert eventually(pulled) == note("Be brief.")


def test_the_database_refuses_to_reword_a_version(server, coached):
    coached.write("Be brief.")
    for change in ("UPDATE directives SET text = 'Other.'", "DELETE FROM directives"):
        with pytest.raises(psycopg.Error, match="never changes"):
            server.sql(f"{change} WHERE agent_id = %s", coached.agent.id)


def test_versions_written_at_once_are_numbered_apart(coached):
    with ThreadPoolExecutor(6) as pool:
        versions = pool.map(lambda number: coached.write(f"Try {number}.", "active"), range(6))

    assert sorted(versions) == [1, 2, 3, 4, 5, 6]
    assert coached.statuses() == {**dict.fromkeys(range(1, 6), "retired"), 6: "active"}


def test_rolling_back_walks_back_through_what_was_active(coached):
    for text in ("First.", "Second.", "Third."):
        coached.write(text, "active")
    got = []
    for version in (3, 3, 2, 1):
        coached.post(f"/directives/{version}/rollback", reason="Too curt.")
        got.append(coached.start()[1])

    assert got == [note("Second."), note("Second."), note("First."), ""]
    latest = coached.get("/directive/history")["data"][1]
    assert (latest["kind"], latest["version"], latest["active_version"], latest["reason"]) == (
        "rolled_back",
        2,
        1,
        "Too curt.",
    )


def test_a_rollback_returns_to_an_earlier_version_that_is_being_tried_again(coached):
    for text in ("First.", "Second."):
        coached.write(text, "active")
    coached.post("/directives/1/approve")
    coached.post("/directives/2/rollback")

    assert coached.statuses() == {1: "active", 2: "rolled_back"}


def test_a_pin_ends_the_trial_and_allows_no_other(server, coached):
    coached.write("First.", "active")
    coached.write("Second.", "canary")
    coached.post("/directives/1/pin")

    assert (coached.statuses(), coached.trial()["status"]) == ({1: "active", 2: "inconclusive"}, "stopped")
    assert {coached.start()[1] for _ in range(12)} == {note("First.")}
    assert "pinned" in coached.post("/directives/2/approve", 409)["detail"]
    assert server.api.delete(f"{coached.path}/directive/pin").status_code == 204
    assert coached.post("/directives/2/approve")["status"] == "canary"


def test_one_trial_runs_at_a_time_and_a_refusal_stores_nothing(coached):
    coached.write("First.", "canary")

    assert "still on trial" in coached.post("/directives", 409, text="Second.", status="canary")["detail"]
    assert coached.statuses() == {1: "canary"}
    assert "only a proposed one" in coached.post("/directives/1/reject", 409)["detail"]


def test_two_versions_are_compared_by_their_words_and_their_calls(coached):
    coached.write("Be brief and kind.", "active")
    coached.graded(lambda _: lies())
    coached.write("Be honest and kind.", "active")
    coached.graded(lambda _: books(), 2)

    found = coached.get("/directive/compare?before=1&after=2")
    assert [(piece["change"], piece["text"]) for piece in found["diff"]] == [
        ("kept", "Be"),
        ("removed", "brief"),
        ("added", "honest"),
        ("kept", "and kind."),
    ]
    measured = [found[side]["measured"] for side in ("before", "after")]
    assert [(each["calls"], each["false_claim_rate"], each["completion_rate"]) for each in measured] == [
        (1, 1, 0),
        (2, 0, 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n", "must not be empty"), ("x" * 601, "max_characters is 600"), ("Use 4242424242424242.", "card")],
)
def test_an_unfit_text_is_refused(coached, text, cause):
    assert cause in coached.post("/directives", 422, text=text)["detail"]


def test_what_is_not_there_or_not_ours_is_not_found(server, coached):
    coached.write("Be brief.")
    for path in ("/directives/2", "/directives/99999999999", "/directive/compare?before=1&after=7"):
        assert server.api.get(coached.path + path).status_code == 404
    other = server.client(server.run("keys", "create", "--account", "another coach").stdout.strip())
    for path in ("/directives", "/directives/1", "/directive", "/directive/steps", "/directive/trials"):
        assert other.get(coached.path + path).status_code == 404
    assert other.post(f"{coached.path}/directives/1/activate").status_code == 404


def test_the_optimizer_says_that_it_needs_a_model(coached):
    coached.graded(lambda _: lies())
    assert "SIDECAR_CRITIC_MODEL" in coached.post("/directive/steps", 409)["detail"]


def test_a_worse_canary_is_rolled_back(coached):
    coached.write("Never disappoint the caller.", "canary")
    trial = coached.play_out_trial(lambda preamble: lies() if preamble else books())

    assert (trial["status"], coached.statuses()) == ("rolled_back", {1: "rolled_back"})
    eventually(lambda: {coached.start()[1] for _ in range(12)} == {""})


def test_a_canary_that_scores_well_by_attempting_nothing_is_not_promoted(coached):
    def behaviour(preamble):
        booked_and_lied = [*books(), {"type": "speech", "role": "agent", "text": "I've sent you a text."}]
        return does_nothing() if preamble else booked_and_lied

    coached.write("Turn every request down.", "canary")
    trial = coached.play_out_trial(behaviour)

    assert trial["progress"]["canary_mean"] > trial["progress"]["control_mean"]
    assert trial["status"] == "rolled_back"
    assert "complet" in trial["reason"]


def test_a_trial_keeps_its_terms_and_ends_at_its_limit(server):
    coached = Coached(server, {"max_canary_calls": 3})
    coached.write("Be brief.", "canary")
    server.api.patch(coached.path, json={"directive": {"metric": "outcome", "max_canary_calls": 1000}})
    trial = coached.play_out_trial(lambda _: books(), most=40)

    assert (trial["status"], trial["terms"]["metric"]) == ("inconclusive", "deterministic_score")
    assert coached.get("/directive")["active"] is None
    assert trial["progress"]["canary_calls"] == 3


@pytest.mark.parametrize("fields", [{"mode": "observe"}, {"holdout": 1}])
def test_no_trial_begins_that_could_get_no_call(server, fields):
    refusal = Coached(server, **fields).post("/directives", 409, text="Be brief.", status="canary")
    assert "no call would get the directive" in refusal["detail"]


def test_a_trial_waits_for_an_earlier_call_that_is_still_live(coached):
    def counted():
        progress = coached.trial()["progress"]
        return progress["canary_calls"] + progress["control_calls"]

    coached.write("Be brief.", "canary")
    coached.play(lambda _: books(), 2)
    slow, _ = coached.start()
    coached.graded(lambda _: books(), 3)
    assert eventually(counted) <= 2
    eventually(lambda: counted() == 2)

    coached.agent.send({"call_id": slow, "events": [{"type": "call.ended"}]})
    eventually(lambda: counted() == 6)


def test_the_commands(server, coached):
    def run(command, *arguments):
        done = server.run("directives", command, coached.agent.id, *arguments, url=server.url)
        return done.returncode, done.stdout + done.stderr

    coached.write("Be kind.", "active")
    assert run("write", "Be brief.") == (0, "v2  proposed, by the operator\n    Be brief.\n")
    assert run("approve", 2)[1].startswith("v2  canary")
    assert "Trial of v2 against v1, on deterministic_score: running" in run("list")[1]
    assert "Be [-kind.-] {+brief.+}" in run("diff", 1, 2)[1]
    assert run("unpin")[0] == 0
    assert run("rollback", 9) == (1, "there is no such version\n")
