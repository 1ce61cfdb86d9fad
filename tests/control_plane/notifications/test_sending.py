"""Retries, giving up, and keeping a slow endpoint from delaying others."""

import threading
from datetime import datetime, timedelta

from control_plane.notifications.lanes import ALERT, ORDINARY
from tests.support.calls import SUCCESS, called, delivery, ended, returned
from tests.support.waiting import eventually
from tests.support.webhooks import NUMBER, STARTED, asking_for_a_person, ok

LATER = (503, {}, {"Retry-After": "3600"})


def booked(**fields):
    return delivery(STARTED, called(), returned(SUCCESS), ended(), **fields)


def put_off(account, **fields):
    """A webhook whose one delivery waits an hour for its second try, and that delivery."""
    hook = account.hook("call.graded", **fields)
    hook.answer(LATER, (200, {}))
    account.agent().send(booked())
    return hook, hook.latest(attempts=1)


def make_due(server, hook):
    server.sql(
        "UPDATE errands SET due_at = now() FROM webhook_deliveries"
        " WHERE subject_id = errand_id AND endpoint_id = %s",
        hook.id,
    )


def test_a_redirect_is_a_failure_and_the_retry_is_the_same_message(account, operator):
    hook = account.hook("call.graded")
    hook.answer((307, {}, {"Location": operator.url}), (202, b"x" * 9 * 2**20))
    account.agent().send(booked())

    sent = hook.latest(status="delivered")
    first, second = hook.messages(2)
    assert first == second == sent["payload"]
    assert {each.headers["webhook-id"] for each in hook.receiver.requests} == {sent["message_id"]}
    assert [(each["status_code"], each["error"]) for each in sent["attempts"]] == [
        (307, "the endpoint answered 307, a redirect, which is never followed"),
        (202, None),
    ]
    assert (operator.requests, hook.shown()["failing_since"]) == ([], None)


def test_retry_after_is_honoured_and_a_resend_goes_at_once_with_todays_settings(account):
    hook, sent = put_off(account, include_caller_details=True)
    tried, due = (datetime.fromisoformat(at) for at in (sent["attempts"][0]["at"], sent["next_attempt_at"]))
    assert (sent["status"], due - tried >= timedelta(hours=1)) == ("pending", True)
    assert hook.shown()["failing_since"]

    hook.patch(include_caller_details=False)
    ok(hook.resend(sent), 202)
    assert [NUMBER in str(each) for each in hook.messages(2)] == [True, False]
    assert hook.latest(status="delivered")["message_id"] == sent["message_id"]


def test_the_last_try_fails_the_delivery(account, server):
    hook, _ = put_off(account)
    hook.answer((500, {}))
    server.sql(
        "UPDATE webhook_deliveries SET tries = %s WHERE endpoint_id = %s", len(ORDINARY.pauses), hook.id
    )
    make_due(server, hook)
    sent = hook.latest(status="failed")
    assert (sent["reason"], sent["next_attempt_at"]) == ("the endpoint answered 500", None)


def test_an_alert_expires_rather_than_arrive_late(account, server):
    hook, agent = account.hook("call.human_request"), account.agent()
    hook.answer(LATER, (429, {}, {"Retry-After": "300"}), (200, {}))
    agent.send(asking_for_a_person())
    hook.resend(hook.latest(status="expired"))
    hook.latest(attempts=2, status="pending")
    server.sql("UPDATE webhook_deliveries SET expires_at = now() WHERE endpoint_id = %s", hook.id)
    make_due(server, hook)
    assert len(hook.latest(status="expired")["attempts"]) == len(hook.receiver.requests) == 2


def test_gone_disables_the_endpoint_until_its_owner_enables_it(account):
    hook, waiting = put_off(account)
    hook.answer((410, {}), (200, {}))
    account.agent().send(booked())
    hook.latest(status="failed")

    assert [each["status"] for each in hook.deliveries()] == ["failed", "cancelled"]
    assert (hook.shown()["enabled"], hook.shown()["disabled_reason"]) == (
        False,
        "the endpoint answered 410 Gone",
    )
    assert "disabled" in ok(hook.resend(waiting), 409)["detail"]
    assert hook.patch(enabled=True)["disabled_reason"] is None
    ok(hook.resend(waiting), 202)
    assert hook.messages(3)[2] == waiting["payload"]


def test_only_many_failures_over_days_disable_an_endpoint(account, server):
    hook = account.hook()
    hook.answer((500, {}))
    for failures, days, is_enabled in [(500, 2, True), (3, 9, True), (29, 3, False)]:
        server.sql(
            "UPDATE webhook_endpoints SET failures = %s, failing_since = now() - %s WHERE id = %s",
            *(failures, timedelta(days), hook.id),
        )
        hook.test()
        assert hook.shown()["enabled"] is is_enabled
    assert hook.shown()["disabled_reason"].startswith("every attempt failed for 3 days")


def test_an_endpoint_that_hangs_holds_few_requests_and_delays_no_other(account, server):
    stuck, healthy, agent = account.hook(), account.hook(), account.agent()
    released = threading.Event()
    account.callback(released.set)
    stuck.receiver.answer = lambda request: (released.wait(60), (200, {}))[1]
    for number in range(12):
        agent.send(asking_for_a_person(call_id=f"c{number}"), booked(call_id=f"c{number}"))

    healthy.messages(24)
    stuck.receiver.wait_for(ALERT.at_once + ORDINARY.at_once)
    assert sum(each.json["type"] == "call.graded" for each in stuck.receiver.requests) == ORDINARY.at_once
    # Those in line must be called as requests end, and not wait until they look again.
    server.sql(
        "UPDATE errands SET due_at = 'infinity' FROM webhook_deliveries"
        " WHERE subject_id = errand_id AND awaits_turn"
    )
    released.set()
    eventually(lambda: len(stuck.deliveries(status="delivered")) == 24)
    assert [len(each["attempts"]) for each in healthy.deliveries()] == [1] * 24


def test_erasing_a_call_erases_its_deliveries(account, server):
    hook, sent = put_off(account, include_caller_details=True)
    assert account.api.delete(f"/v1/calls/{sent['call_id']}").status_code == 204
    assert hook.deliveries() == []
    assert hook.resend(sent).status_code == 404


def test_old_deliveries_are_pruned_but_not_one_that_is_still_being_tried(account, server):
    hook, pending = put_off(account)
    old, recent = hook.test(), hook.test()
    for sent, days in ((pending, 31), (old, 31), (recent, 29)):
        server.sql(
            "UPDATE webhook_deliveries SET created_at = now() - %s,"
            " expires_at = CASE status WHEN 'pending' THEN expires_at ELSE 'epoch' END WHERE id = %s",
            *(timedelta(days), sent["id"]),
        )
    eventually(lambda: len(hook.deliveries()) < 3)
    assert [each["id"] for each in hook.deliveries()] == [recent["id"], pending["id"]]
