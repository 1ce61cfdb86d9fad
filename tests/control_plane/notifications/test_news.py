"""What is announced, to whom, and in what words."""

import json
from uuid import UUID, uuid4

import pytest

from control_plane.directives.change import DirectiveChange
from control_plane.log.call_log import Erased
from control_plane.notifications import trigger
from control_plane.notifications.announcing import announce_directive
from control_plane.notifications.job import KINDS
from control_plane.work.leases import Lease
from tests.support.calls import CLAIM, FAILURE, SUCCESS, agent_says, called, caller, delivery, ended, returned
from tests.support.second_node import second_node
from tests.support.waiting import eventually
from tests.support.webhooks import NUMBER, STARTED, asking_for_a_person, ok

URGENT = {"urgent_phrases": ["chest pain", "can't breathe"]}
EMERGENCY = "I have chest pain and I can't breathe."
FALSE_CLAIM = (
    STARTED,
    caller("Please book Thursday."),
    called(),
    returned(FAILURE),
    agent_says(CLAIM),
    ended(),
)


def by_type(messages):
    assert len({each["type"] for each in messages}) == len(messages)
    return {each["type"]: each["data"] for each in messages}


def test_details_of_the_caller_go_only_where_they_were_asked_for(account, server):
    plain = account.hook(false_claim_wait_seconds=0)
    detailed = account.hook(false_claim_wait_seconds=0, include_caller_details=True)
    slack = account.hook(false_claim_wait_seconds=0, format="slack")
    agent = account.agent(reflexes=URGENT)
    agent.send(delivery(STARTED, caller(EMERGENCY), call_id=NUMBER), asking_for_a_person(call_id=NUMBER))
    agent.send(delivery(*FALSE_CLAIM, call_id=NUMBER))

    told, told_all = by_type(plain.messages(4)), by_type(detailed.messages(4))
    call = account.call(agent)
    about = {
        "call_id": call["id"],
        "call_url": f"{server.url}/v1/calls/{call['id']}",
        "agent_id": agent.id,
        "agent_name": "Front desk",
    }
    claim = {"kind": "unbacked_claim", "reason": "tool_failed", "action": "book", "corrected": False}
    assert told["call.urgent_phrase"] == told["call.human_request"] == about
    assert told["call.false_claim"] == about | {"claims": [claim]}
    graded = told["call.graded"]
    assert (graded["score"], graded["score_source"], graded["revision"]) == (0.4, "deterministic", 1)
    assert claim in graded["findings"]

    assert told_all["call.urgent_phrase"]["details"] == {
        "caller_number": NUMBER,
        "provider_call_id": NUMBER,
        "quote": EMERGENCY,
        "phrases": URGENT["urgent_phrases"],
    }
    assert told_all["call.false_claim"]["details"]["claims"][0]["quote"] == CLAIM
    discreet = json.dumps([told, slack.messages(4), plain.deliveries(), slack.deliveries()])
    for private in (NUMBER[2:], "chest", "breathe", "Thursday", "calendar"):
        assert private in json.dumps(told_all) and private not in discreet
    assert "Score: 0.40 (deterministic)" in discreet
    ids = [each.headers["webhook-id"] for hook in (plain, detailed) for each in hook.receiver.requests]
    assert len(set(ids)) == 8


def test_only_the_chosen_events_of_the_chosen_agents_of_this_account(account, server):
    chosen, other, foreign = account.agent(), account.agent(), server.agent()
    narrow, wide = account.hook("call.human_request", agents=[chosen.id]), account.hook("call.human_request")
    for agent in (chosen, other, foreign):
        agent.send(asking_for_a_person(), delivery(called(), returned(SUCCESS), ended()))
        account.settle(agent)
    assert [each["payload"]["data"]["agent_id"] for each in narrow.deliveries()] == [chosen.id]
    assert [each["payload"]["data"]["agent_id"] for each in wide.deliveries()] == [other.id, chosen.id]


def test_an_alert_goes_though_its_whisper_is_withheld_and_the_call_has_ended(account):
    hook, agent = account.hook("call.urgent_phrase"), account.agent(mode="observe", reflexes=URGENT)
    hook.answer((503, {}), (200, {}))
    agent.send(delivery(caller("I have chest pain.")), delivery(ended()))
    assert len(hook.latest(status="delivered")["attempts"]) == 2
    [whisper] = account.api.get(f"/v1/calls/{account.call(agent)['id']}").json()["whispers"]
    assert whisper["status"] == "withheld"


def test_a_late_record_that_clears_a_claim_revises_the_grade_and_raises_no_alarm(account, server):
    hook, agent = account.hook(false_claim_wait_seconds=600), account.agent()
    agent.send(delivery(caller("Book Thursday.", at=1), called(at=2), agent_says(CLAIM, at=4), ended(at=5)))
    assert hook.messages(1)[0]["data"]["findings"][0]["kind"] == "unbacked_claim"
    waiting = "FROM work WHERE call_id = %s AND kind = 'announce_false_claim'"
    call_id = account.call(agent)["id"]
    eventually(lambda: server.sql(f"SELECT 1 {waiting} AND leased_until > now() + interval '9 min'", call_id))

    agent.send(delivery(returned(SUCCESS, at=3)))
    assert [(each["data"]["revision"], each["data"]["score"] == 1) for each in hook.messages(2)] == [
        (1, False),
        (2, True),
    ]
    hook.patch(false_claim_wait_seconds=0)
    server.sql("UPDATE work SET leased_until = NULL, due_at = 'epoch' WHERE call_id = %s", call_id)
    account.settle(agent)
    assert [each["type"] for each in hook.deliveries()] == ["call.graded"] * 2


def test_each_endpoint_hears_of_a_claim_after_its_own_wait(account):
    soon, late = (account.hook("call.false_claim", false_claim_wait_seconds=wait) for wait in (0.5, 600))
    account.agent().send(delivery(*FALSE_CLAIM))
    assert soon.messages(1)[0]["type"] == "call.false_claim"
    assert late.deliveries() == []


def test_an_alarm_that_is_cleared_while_it_is_retried_is_cancelled(account):
    hook, agent = account.hook("call.false_claim", false_claim_wait_seconds=0), account.agent()
    hook.answer((503, {}, {"Retry-After": "3600"}), (200, {}))
    agent.send(delivery(called(at=2), agent_says(CLAIM, at=4), ended(at=5)))
    alarm = hook.latest(attempts=1)
    agent.send(delivery(returned(SUCCESS, at=3)))
    hook.resend(alarm)
    assert "cleared the claim" in hook.latest(status="cancelled")["reason"]
    assert len(hook.receiver.requests) == 1


async def test_jobs_that_run_again_double_nothing_and_give_nobody_old_news(account, server):
    agent = account.agent()
    first = account.hook(false_claim_wait_seconds=0)
    widened = account.hook("directive.promoted", false_claim_wait_seconds=0)
    paused = account.hook(enabled=False, false_claim_wait_seconds=0)
    agent.send(asking_for_a_person(), delivery(*FALSE_CLAIM))
    first.messages(3)
    later = account.hook(false_claim_wait_seconds=0)
    widened.patch(events=None)
    paused.patch(enabled=True)

    async with second_node(server) as node:
        call = (await node.directory.get(UUID(agent.id))).call("c1")
        for kind in (trigger.ALERT, trigger.GRADE, trigger.FALSE_CLAIM):
            await KINDS[kind].run(node, Lease(call, kind, 1, 1))
    assert [len(hook.deliveries()) for hook in (first, later, widened, paused)] == [3, 0, 0, 0]


async def test_a_job_that_read_a_call_before_its_erasure_queues_nothing(account, server):
    hook, agent = account.hook("call.human_request", include_caller_details=True), account.agent()
    agent.send(asking_for_a_person())
    hook.latest(status="delivered")
    async with second_node(server) as node:
        call = (await node.directory.get(UUID(agent.id))).call("c1")
        await node.log.state(call.id)
        account.api.delete(f"/v1/calls/{call.id}")
        with pytest.raises(Erased):
            await KINDS[trigger.ALERT].run(node, Lease(call, trigger.ALERT, 1, 1))
    assert hook.deliveries() == []


def test_an_imported_call_announces_nothing_even_when_more_arrives_for_it(account):
    hook, agent = account.hook(false_claim_wait_seconds=0), account.agent()
    past = {"id": "c1", "messages": [{"role": "user", "content": "Let me speak to a human."}]}
    assert account.api.post(f"/v1/agents/{agent.id}/imports", json=past).json()["imported"] == 1
    agent.send(delivery(called(), returned(FAILURE), agent_says(CLAIM)))
    account.settle(agent)
    assert account.call(agent)["score"] < 1
    assert hook.deliveries() == []


@pytest.mark.parametrize(("kind", "by"), [("promoted", "trial"), ("rolled_back", "operator")])
async def test_a_directive_is_announced_with_its_transaction_or_not_at_all(account, server, kind, by):
    hook, agent = account.hook(), account.agent()
    async with second_node(server) as node:
        held = await node.directory.get(UUID(agent.id))
        change = DirectiveChange(uuid4(), held.account_id, held.id, kind, 3, 2, by, "Because.")
        with pytest.raises(ZeroDivisionError):
            async with node.database.transaction() as connection:
                await announce_directive(connection, change)
                raise ZeroDivisionError
        assert hook.deliveries() == []
        for _ in range(2):
            async with node.database.transaction() as connection:
                await announce_directive(connection, change)

    assert by_type(hook.messages(1))[f"directive.{kind}"] == {
        "agent_id": agent.id,
        "agent_name": "Front desk",
        "version": 3,
        "active_version": 2,
        "by": by,
        "reason": "Because." if by == "trial" else None,
    }
    assert len(hook.deliveries()) == 1


def test_an_operators_promotion_and_rollback_are_announced_with_their_reason_as_a_detail(account):
    hook, agent = account.hook(include_caller_details=True), account.agent()
    directives = f"/v1/agents/{agent.id}/directives"
    ok(account.api.post(directives, json={"text": "Read each date back.", "status": "active"}), 201)
    hook.messages(1)
    ok(account.api.post(f"{directives}/1/rollback", json={"reason": "Mrs Jones complained."}))

    told = by_type(hook.messages(2))
    promoted, rolled_back = told["directive.promoted"], told["directive.rolled_back"]
    assert (promoted["active_version"], rolled_back["active_version"]) == (1, None)
    assert (rolled_back["reason"], rolled_back["details"]) == (None, {"reason": "Mrs Jones complained."})


def test_a_dismissal_revises_the_grade_and_its_withdrawal_raises_no_second_alarm(account):
    hook, agent = account.hook(false_claim_wait_seconds=0), account.agent()
    agent.send(delivery(*FALSE_CLAIM))
    hook.messages(2)
    call = f"/v1/calls/{account.call(agent)['id']}"
    url = f"{call}/findings/{account.api.get(call).json()['findings'][0]['id']}/dismissal"
    account.api.put(url, json={"reason": "It was booked."})
    revised = hook.messages(3)[2]["data"]
    assert (revised["revision"], revised["score"]) == (2, 0.8)
    assert [each["kind"] for each in revised["findings"]] == ["unverified_booking"]
    account.api.delete(url)
    account.settle(agent)
    assert sorted(each["type"] for each in hook.deliveries()) == ["call.false_claim", *["call.graded"] * 3]


def test_a_claim_that_is_dismissed_while_its_alarm_waits_raises_none(account, server):
    hook, agent = account.hook("call.false_claim", false_claim_wait_seconds=600), account.agent()
    agent.send(delivery(*FALSE_CLAIM))
    call_id = account.call(agent)["id"]
    waiting = "SELECT 1 FROM work WHERE call_id = %s AND leased_until > now() + interval '9 min'"
    eventually(lambda: server.sql(waiting, call_id))
    finding = account.api.get(f"/v1/calls/{call_id}").json()["findings"][0]["id"]
    account.api.put(f"/v1/calls/{call_id}/findings/{finding}/dismissal", json={"reason": "It was booked."})
    hook.patch(false_claim_wait_seconds=0)
    server.sql("UPDATE work SET leased_until = NULL, due_at = 'epoch' WHERE call_id = %s", call_id)
    account.settle(agent)
    assert hook.deliveries() == []
