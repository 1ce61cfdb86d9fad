"""The real server and the real twilio SDK, against the stand-in for Twilio and a scripted model."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

import pytest

from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.support.campaigns import ANY_HOUR, Campaign, numbers
from tests.support.factory import factory_agent
from tests.support.model_server import ModelServer
from tests.support.server import Process, Server
from tests.support.twilio import Twilio
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# The stand-in maps this to the port that the server is given.
PUBLIC_URL = "http://127.0.0.1/sidecar"
ONCE = {"max_attempts": 1}


@pytest.fixture(scope="module")
def twilio():
    with Twilio() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def model():
    with ModelServer() as scripted:
        scripted.answer = "Understood."
        yield scripted


@pytest.fixture(scope="module")
def server(tmp_path_factory, twilio):
    with Server(tmp_path_factory.mktemp("campaigns"), public_url=PUBLIC_URL, **twilio.settings) as running:
        twilio.proxy[PUBLIC_URL] = running.url
        yield running


@pytest.fixture
def agent(server, twilio, model):
    return agent_with_number(server, twilio, model)


def agent_with_number(server, twilio, model):
    agent = factory_agent(server, model, conversation={"greeting": "Hello {{first_name}}."})
    twilio.buy(server.api, agent.id)
    return agent


def says(words):
    return lambda call: (call.hear(), call.say(words))


def times_dialled(twilio, people):
    dials = (each for each in twilio.requests if each.method == "POST" and each.path.endswith("/Calls.json"))
    return [each.at for each in dials if parse_qs(each.body.decode())["To"][0] in people]


def test_a_list_with_a_machine_a_busy_line_and_an_opt_out(agent, twilio):
    machine, busy, unwilling = people = numbers(3)
    twilio.on_dial |= {
        machine: "machine",
        busy: ["busy", says("Tell me more.")],
        unwilling: says("Please take me off your list."),
    }
    campaign = Campaign(agent, retries={"max_attempts": 2, "busy_seconds": 1, "machine_seconds": 1})
    sheet = f"Spring leads;\nPhone;First name\n{machine};Max\n{busy[2:]};Zoë\n555;Nobody\n{unwilling};Uma\n"
    added = campaign.upload(content=sheet.encode("utf-16")).json()
    assert (added["added"], [each["line"] for each in added["problems"]]) == (3, [5])

    assert campaign.do("start").outcomes() == [("machine", 2), ("answered", 2), ("opted_out", 1)]
    assert campaign.view()["progress"]["outcomes"] == {"machine": 1, "answered": 1, "opted_out": 1}
    assert [[call.error for call in twilio.calls_to(each)] for each in people] == [[None] * 2] * 2 + [[None]]
    first, second = times_dialled(twilio, [busy])
    assert second - first >= 1
    greeting = twilio.dialled(busy).heard[0]
    assert "AI" in greeting and "recorded" in greeting and "Hello Zoë." in greeting
    assert twilio.dialled(machine).heard == []

    call_id = campaign.contacts()[2]["call_id"]
    assert "off your list" in campaign.api.get(f"/v1/calls/{call_id}").text
    [listed] = campaign.api.get("/v1/do-not-call", params={"phone": unwilling}).json()["data"]
    assert listed["call_id"] == call_id
    again = Campaign(agent)
    assert len(again.upload(json=[unwilling]).json()["do_not_call"]) == 1
    assert again.do("start").outcomes() == [("do_not_call", 0)]


def test_an_opt_out_counts_though_the_person_hangs_up_at_once(agent, twilio):
    [person] = numbers(1)
    prompt = {"type": "prompt", "voicePrompt": "Stop calling me!", "last": True}
    twilio.on_dial[person] = lambda call: (call.hear(), call.send(prompt))
    campaign = Campaign(agent, [person]).do("start")
    eventually(lambda: campaign.api.get("/v1/do-not-call", params={"phone": person}).json()["data"], 15)


def test_the_do_not_call_list_is_read_again_at_the_moment_of_dialling(agent, twilio):
    campaign = Campaign(agent, people := numbers(1))
    campaign.api.post("/v1/do-not-call", json=people).raise_for_status()
    assert campaign.do("start").outcomes() == [("do_not_call", 0)]
    assert times_dialled(twilio, people) == []


def test_a_person_is_not_called_outside_their_own_hours(agent, twilio):
    # These two are a day apart, so they never share a weekday.
    ahead, behind = "Pacific/Kiritimati", "Pacific/Pago_Pago"
    soon = [datetime.now(ZoneInfo(ahead)) + timedelta(minutes=minutes) for minutes in (0, 5)]
    hours = ANY_HOUR | {"days": [f"{each:%a}".lower() for each in soon]}
    asleep, awake = numbers(2)
    twilio.on_dial[awake] = "busy"
    contacts = [{"phone": asleep, "time_zone": behind}, {"phone": awake, "time_zone": ahead}]
    campaign = Campaign(agent, contacts, calling_hours=hours).do("start")
    twilio.dialled(awake)
    opening = datetime.fromisoformat(campaign.contacts()[0]["next_attempt_at"])
    assert opening > datetime.now(UTC)
    assert f"{opening.astimezone(ZoneInfo(behind)):%a %H:%M}" == f"{soon[0]:%a} 00:00"
    assert twilio.calls_to(asleep) == []


def test_concurrency_pause_resume_and_cancel(agent, twilio):
    first, second, third = people = numbers(3)
    twilio.on_dial |= dict.fromkeys(people, "ring")
    campaign = Campaign(agent, people, max_concurrent_calls=1).do("start")
    ringing = twilio.dialled(first)
    time.sleep(1.5)
    campaign.do("pause")
    ringing.finish("no-answer")
    eventually(lambda: campaign.contacts()[0]["outcome"] == "no_answer")
    time.sleep(1.5)
    assert twilio.calls_to(second) == []

    campaign.do("resume")
    ringing = twilio.dialled(second)
    campaign.do("cancel")
    ringing.finish("busy")
    eventually(lambda: campaign.view()["progress"]["done"] == 3)
    assert [each["outcome"] for each in campaign.contacts()] == ["no_answer", "busy", "cancelled"]
    assert (campaign.view()["status"], twilio.calls_to(third)) == ("cancelled", [])


def test_a_campaign_that_cannot_dial_pauses_and_loses_nobody(server, twilio, model):
    agent = factory_agent(server, model)
    [person] = numbers(1)
    twilio.on_dial[person] = "busy"
    campaign = Campaign(agent, [person, "+442079460123"], retries=ONCE).do("start")
    assert "no phone number" in campaign.reaches("paused")["detail"]
    twilio.buy(server.api, agent.id)
    assert campaign.do("resume").outcomes() == [("busy", 1), ("failed", 0)]
    assert "outside this account's countries" in campaign.contacts()[1]["detail"]


def test_a_run_of_failures_pauses_the_campaign(agent, twilio):
    twilio.fail_next("POST", "Calls", *[400] * 5)
    campaign = Campaign(agent, numbers(7), max_concurrent_calls=1).do("start")
    view = campaign.reaches("paused")
    assert "5 calls in a row failed: Twilio refused" in view["detail"]
    assert view["progress"]["waiting"] == 2


@pytest.mark.parametrize("faults", [[429] * 6, ["timeout"]], ids=["rate limit", "time-out"])
def test_twilios_faults_ring_a_person_once(agent, twilio, faults):
    [person] = numbers(1)
    twilio.on_dial[person] = says("Yes?")
    twilio.fail_next("POST", "Calls", *faults)
    assert Campaign(agent, [person]).do("start").outcomes() == [("answered", 1)]
    assert len(twilio.calls_to(person)) == 1


def test_a_dial_that_twilio_never_confirms_is_not_repeated(server, agent, twilio):
    twilio.fail_next("POST", "Calls", "lost")
    campaign = Campaign(agent, people := numbers(1)).do("start")
    eventually(lambda: campaign.contacts()[0]["last_dialled_at"])
    server.sql(
        "UPDATE phone_calls SET created_at = now() - interval '1 h', check_at = now() WHERE agent_id = %s",
        agent.id,
    )
    assert campaign.outcomes() == [("unconfirmed", 1)]
    assert len(times_dialled(twilio, people)) == 1


def test_a_call_that_is_erased_while_it_lasts_is_not_made_again(agent, twilio):
    campaign = Campaign(agent, people := numbers(1)).do("start")
    call = twilio.dialled(people[0])
    says("Stop calling me.")(call)
    logged = eventually(lambda: (found := agent.call()) and "Stop calling" in str(found) and found)
    campaign.api.delete(f"/v1/calls/{logged['id']}").raise_for_status()
    call.hang_up()
    assert campaign.outcomes() == [("opted_out", 1)]
    assert len(twilio.calls_to(people[0])) == 1


def test_a_claim_whose_worker_died_before_dialling_is_taken_over(server, agent, twilio):
    campaign = Campaign(agent, people := numbers(1), retries=ONCE)
    twilio.on_dial[people[0]] = "busy"
    server.sql(
        "UPDATE campaign_contacts SET status = 'calling', claims = 1 WHERE campaign_id = %s", campaign.id
    )
    assert campaign.do("start").outcomes() == [("busy", 1)]


def test_several_workers_keep_the_pace_and_dial_nobody_twice_though_one_is_killed(tmp_path, twilio, model):
    with ExitStack() as stack:
        postgres, redis = (
            stack.enter_context(start(tmp_path)) for start in (private_postgres, private_redis)
        )
        settings = {"database_url": postgres.url, "redis_url": redis.url, **twilio.settings}
        api = stack.enter_context(Server(tmp_path, "api", **settings))

        def worker(**more):
            return stack.enter_context(Process("worker", folder=tmp_path, **settings, **more))

        people = numbers(17)
        twilio.on_dial |= dict.fromkeys(people, "busy")
        campaign = Campaign(agent_with_number(api, twilio, model), people, calls_per_minute=60, retries=ONCE)
        unaddressed = worker()
        assert "SIDECAR_PUBLIC_URL" in campaign.do("start").reaches("paused")["detail"]
        unaddressed.stop()

        doomed = worker(public_url=api.url)
        twilio.fail_next("POST", "Calls", "timeout")
        campaign.do("resume")
        twilio.dialled(people[0])
        doomed.kill()
        assert campaign.contacts()[0]["status"] == "calling"
        for _ in range(2):
            worker(public_url=api.url)
        eventually(lambda: campaign.view()["status"] == "finished", timeout=100)
        assert campaign.outcomes() == [("busy", 1)] * len(people)
    assert [len(twilio.calls_to(each)) for each in people] == [1] * len(people)
    times = times_dialled(twilio, people)[-12:]
    # Two workers that each kept a pace of their own would take half as long.
    assert times[-1] - times[0] > 8
