from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.factory import calls
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def person(twilio):
    return twilio.unsold_number()


def ended(account):
    return eventually(lambda: (call := account.listed("calls")[0])["outcome"] and call)


def test_a_dialled_person_talks_to_the_agent(account, twilio, person):
    agent = account.agent_with_number(conversation={"greeting": "Hello {{name}}."})
    variables = {"name": "Ana", "card": "4111 1111 1111 1111"}
    assert account.post_once("calls", agent_id=agent.id, to=person, variables=variables).status_code == 201
    call = twilio.dialled(person)
    assert call.hear().endswith("Hello Ana.")
    assert "4111 1111" not in account.server.stored_text()
    assert call.say("Who is this?") == "Of course."
    account.api.post(f"/v1/phone/calls/{account.listed('calls')[0]['id']}/hang-up")
    result = ended(account)
    assert (result["outcome"], result["call_id"]) == ("answered", agent.graded()["id"])


@pytest.mark.parametrize(
    ("plan", "outcome"),
    [("busy", "busy"), ("no-answer", "no_answer"), ("failed", "failed"), ("machine", "machine")],
)
def test_a_call_that_reaches_nobody_says_why(account, twilio, person, plan, outcome):
    agent = account.agent_with_number(phone={"voicemail": "Please ring <us> back & ask for Kim."})
    twilio.on_dial[person] = plan
    account.post_once("calls", agent_id=agent.id, to=person)
    result = ended(account)
    assert (result["outcome"], result["call_id"], agent.calls()) == (outcome, None, [])
    assert twilio.dialled(person).heard == ["Please ring <us> back & ask for Kim."] * (plan == "machine")


def test_late_and_repeated_callbacks_do_not_revive_a_call(account, twilio, person):
    twilio.on_dial[person] = "busy"
    account.post_once("calls", agent_id=account.agent_with_number().id, to=person)
    first = ended(account)
    for status in ("ringing", "in-progress", "completed", "busy"):
        twilio.dialled(person).report(status)
    assert account.listed("calls") == [first]


def test_lost_callbacks_are_made_up_for(account, twilio, person):
    twilio.on_dial[person], twilio.loses_callbacks = "no-answer", True
    account.post_once("calls", agent_id=account.agent_with_number().id, to=person)
    twilio.dialled(person)
    account.hurry("phone_calls")
    assert ended(account)["outcome"] == "no_answer"


@pytest.mark.parametrize(
    ("number", "status", "cause"),
    [
        ("+19005550123", 403, "premium-rate"),
        ("+442079460958", 403, "GB"),
        ("+18765230123", 403, "JM"),
        ("911", 422, "not a valid phone number"),
        ("sip:desk@example.com", 422, "not a valid phone number"),
    ],
)
def test_forbidden_destinations_never_reach_twilio(account, twilio, number, status, cause):
    agent, before = account.agent_with_number(), len(twilio.calls)
    reply = account.post_once("calls", agent_id=agent.id, to=number)
    assert (reply.status_code, cause in reply.json()["detail"], len(twilio.calls)) == (status, True, before)


def test_a_number_on_the_do_not_call_list_is_not_rung(account, twilio, person):
    assert account.api.post("/v1/do-not-call", json={"numbers": [person]}).is_success
    reply = account.post_once("calls", agent_id=account.agent_with_number().id, to=person[2:])
    assert (reply.status_code, twilio.calls_to(person)) == (403, [])


def test_concurrent_calls_are_limited_both_ways(account, twilio, person):
    agent = account.agent_with_number()
    account.api.put("/v1/phone/limits", json={"concurrent_calls": 1})
    twilio.on_dial[person] = "ring"
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda key: account.post_once("calls", key, agent_id=agent.id, to=person), "abcd")
        )
    statuses = [each.status_code for each in replies]
    assert sorted(statuses) == [201, 429, 429, 429]
    assert "call again later" in twilio.call_in(agent.number).heard[0]
    twilio.dialled(person).finish("no-answer")
    again = "abcd"[statuses.index(429)]
    assert account.post_once("calls", again, agent_id=agent.id, to=person).status_code == 201


def test_a_call_erased_while_live_keeps_its_place_and_then_leaves_nothing(account, twilio, person, model):
    agent = account.agent_with_number(toolbox={"sms": {}})
    account.api.put("/v1/phone/limits", json={"concurrent_calls": 1})
    call = twilio.call_in(agent.number, person)
    call.hear()
    account.api.delete(f"/v1/calls/{eventually(agent.calls)[0]['id']}")
    assert account.post_once("calls", agent_id=agent.id, to=person).status_code == 429
    model.script(calls("send_sms", body="Hello"))
    call.say("Text me.")
    call.hang_up()
    for table in ("phone_calls", "text_messages"):
        account.hurry(table)
    eventually(lambda: person not in account.server.stored_text())


def test_a_key_outlives_the_erasure_of_its_call(account, stranger, twilio, person):
    agent = account.agent_with_number()
    twilio.on_dial[person] = lambda call: (call.hear(), eventually(agent.calls))
    dialled = account.post_once("calls", "k", agent_id=agent.id, to=person).json()
    assert stranger.api.get(f"/v1/phone/calls/{dialled['id']}").status_code == 404
    account.api.delete(f"/v1/calls/{ended(account)['call_id']}")
    assert account.post_once("calls", "k", agent_id=agent.id, to=person).status_code == 409
    assert len(twilio.calls_to(person)) == 1


def test_endless_429s_dial_nobody_and_leave_the_key_free(account, twilio, person):
    agent = account.agent_with_number()
    twilio.on_dial[person] = "busy"
    twilio.fail_next("POST", "Calls", *[429] * 5)
    assert account.post_once("calls", "k", agent_id=agent.id, to=person).status_code == 429
    assert account.listed("calls") == []
    assert account.post_once("calls", "k", agent_id=agent.id, to=person).status_code == 201


@pytest.mark.parametrize(("fault", "placed", "outcome"), [("timeout", 1, "busy"), ("lost", 0, "failed")])
def test_an_unanswered_dial_is_looked_up_and_never_repeated(account, twilio, person, fault, placed, outcome):
    agent = account.agent_with_number()
    twilio.on_dial[person], twilio.loses_callbacks = "busy", True
    twilio.fail_next("POST", "Calls", fault)
    assert account.post_once("calls", "k", agent_id=agent.id, to=person).status_code == 202
    account.post_once("calls", "k", agent_id=agent.id, to=person)
    account.hurry("phone_calls", seconds=600)
    assert (ended(account)["outcome"], len(twilio.calls_to(person))) == (outcome, placed)


def test_two_nodes_dial_once_and_share_a_call(account, twilio, person):
    agent, first = account.agent_with_number(), account.server
    [public] = twilio.proxy
    settings = {name: value for name, value in first.settings.items() if name != "data_dir"}
    with Server(first.data_dir.parent, "api", **settings) as second:

        def ask(node):
            body, key = {"agent_id": agent.id, "to": person}, {"Idempotency-Key": "k"}
            return node.client(account.key).post("/v1/phone/calls", json=body, headers=key).json()["id"]

        with ThreadPoolExecutor(6) as pool:
            assert len(set(pool.map(ask, [first, second] * 3))) == 1
        call = twilio.dialled(person)
        call.hear()
        twilio.proxy[public] = second.url
        try:
            call.drop()
        finally:
            twilio.proxy[public] = first.url
    assert (len(twilio.calls_to(person)), "call again later" in call.heard[-1]) == (1, True)


def test_a_deleted_agent_neither_answers_its_number_nor_talks_on_a_dial_that_was_ringing(
    account, twilio, person
):
    agent, kept = account.agent_with_number(phone={"apology": "So sorry."}), account.agent_with_number()
    twilio.on_dial[person] = "ring"
    placed = account.post_once("calls", agent_id=agent.id, to=person).json()
    ringing = twilio.dialled(person)
    account.api.delete(f"/v1/agents/{agent.id}").raise_for_status()

    ringing.answer(ringing.status_url.replace(f"{placed['id']}/status", f"{placed['id']}/answer"))
    assert (ringing.heard, ringing.relay) == (["So sorry."], None)
    assert twilio.call_in(agent.number).heard == ["I'm sorry, this number is not taking calls."]
    held = {each["number"]: each["agent_id"] for each in account.listed("numbers")}
    assert held == {agent.number: None, kept.number: kept.id}
