from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from control_plane.settings import Settings
from control_plane.telephony.addresses import check_reachable
from control_plane.telephony.errors import NotSetUp
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def held_at_twilio(twilio, number):
    return [each for each in twilio.numbers.values() if each["phone_number"] == number]


def purchases(twilio, number):
    return [
        each
        for each in twilio.requests
        if each.method == "POST" and "IncomingPhoneNumbers" in each.path and number[1:].encode() in each.body
    ]


def test_a_number_is_found_bought_assigned_and_released(account, twilio):
    offers = account.listed("available-numbers?area_code=628&limit=3")
    assert [(each["number"][:5], each["sms"]) for each in offers] == [("+1628", True)] * 3
    number = offers[0]["number"]
    path = f"/v1/phone/numbers/{account.post_once('numbers', number=number).json()['id']}"
    assert twilio.call_in(number).heard == ["I'm sorry, this number is not taking calls."]

    agent = account.agent()
    held_at_twilio(twilio, number)[0]["voice_url"] = "http://127.0.0.1/an-old-address"
    assert account.api.patch(path, json={"agent_id": agent.id}).json()["agent_id"] == agent.id
    call = twilio.call_in(number)
    assert "How can I help".lower() in call.hear().lower()
    call.hang_up()

    assert [account.api.delete(path).status_code for _ in range(2)] == [204, 204]
    assert held_at_twilio(twilio, number) == account.listed("numbers") == []


def test_accounts_that_share_twilio_cannot_touch_each_others_numbers(account, stranger, twilio):
    agent, theirs = account.agent_with_number(), stranger.agent()
    path = f"/v1/phone/numbers/{account.listed('numbers')[0]['id']}"
    assert stranger.listed("numbers") == []
    assert stranger.api.get(path).status_code == stranger.api.delete(path).status_code == 404
    assert stranger.api.patch(path, json={"agent_id": theirs.id}).status_code == 404
    assert account.api.patch(path, json={"agent_id": theirs.id}).status_code == 404
    assert stranger.post_once("numbers", number=agent.number).status_code == 422
    borrowed = stranger.post_once("calls", agent_id=theirs.id, to="+14155550101", from_number=agent.number)
    assert "not one of this account's numbers" in borrowed.json()["detail"]
    assert len(purchases(twilio, agent.number)) == 1


def test_a_number_that_twilio_holds_for_another_use_is_not_taken_over(account, twilio):
    number = twilio.unsold_number()
    sid = twilio.settings["twilio_account_sid"]
    twilio.numbers["PNother"] = {"sid": "PNother", "account_sid": sid, "phone_number": number}
    assert account.post_once("numbers", number=number).status_code == 422
    assert purchases(twilio, number) == []


def test_one_key_buys_once_however_many_ask_at_once(account, twilio):
    number = twilio.unsold_number()
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: account.post_once("numbers", "k", number=number), range(6)))
    assert len({each.json()["id"] for each in replies}) == len(purchases(twilio, number)) == 1
    other = account.post_once("numbers", "k", number=twilio.unsold_number())
    assert "used for a different request" in other.json()["detail"]
    assert (
        "Idempotency-Key" in account.api.post("/v1/phone/numbers", json={"number": number}).json()["detail"]
    )


def test_a_429_is_retried_after_a_growing_pause(account, twilio):
    twilio.fail_next("POST", "IncomingPhoneNumbers", 429, 429)
    number = twilio.unsold_number()
    assert account.post_once("numbers", number=number).status_code == 201
    first, second, third = (each.at for each in purchases(twilio, number))
    assert second - first > 0.15 and third - second > 0.35


def test_a_refused_purchase_leaves_its_key_free(account, twilio):
    twilio.fail_next("POST", "IncomingPhoneNumbers", 400)
    number = twilio.unsold_number()
    assert "code 20400" in account.post_once("numbers", "k", number=number).json()["detail"]
    assert account.post_once("numbers", "k", number=number).status_code == 201


@pytest.mark.parametrize(("fault", "status"), [("timeout", "active"), ("lost", "failed"), (503, "failed")])
def test_an_unanswered_purchase_is_looked_up_and_never_repeated(account, twilio, fault, status):
    twilio.fail_next("POST", "IncomingPhoneNumbers", fault)
    number = twilio.unsold_number()
    assert account.post_once("numbers", "k", number=number).status_code == 202
    account.hurry("phone_numbers", seconds=600)
    eventually(lambda: account.post_once("numbers", "k", number=number).json()["status"] == status)
    assert len(purchases(twilio, number)) == 1


def test_the_limit_on_numbers_holds_under_a_race(account, twilio):
    numbers = [twilio.unsold_number() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda each: account.post_once("numbers", number=each).status_code, numbers)
    assert sorted(statuses) == [201] * 3 + [403] * 3


@pytest.mark.parametrize("wish", [{"numbers": 4}, {"concurrent_calls": 101}, {"countries": ["US", "GB"]}])
def test_an_account_cannot_raise_a_limit_on_shared_credentials(account, wish):
    assert account.api.put("/v1/phone/limits", json=wish).status_code == 403


def test_own_credentials_are_checked_hidden_used_and_lift_the_limits(account, twilio):
    sid, token = "AC" + uuid4().hex, uuid4().hex
    twilio.tokens[sid] = token
    wrong = account.api.put("/v1/phone/credentials", json={"account_sid": sid, "auth_token": "wrong"})
    assert (wrong.status_code, "auth_token" in wrong.json()["detail"]) == (422, True)
    reply = account.api.put("/v1/phone/credentials", json={"account_sid": sid, "auth_token": token})
    assert reply.json()["credentials"] == "own"
    assert token not in reply.text + account.server.stored_text() + account.server.output
    raised = account.api.put("/v1/phone/limits", json={"numbers": 50, "countries": ["us", "gb"]}).json()
    assert raised["limits"] == {"numbers": 50, "concurrent_calls": 100, "countries": ["US", "GB"]}

    agent = account.agent_with_number(phone={"record": False})
    assert held_at_twilio(twilio, agent.number)[0]["account_sid"] == sid
    call = twilio.call_in(agent.number)
    assert call.hear()
    call.hang_up()
    assert account.api.delete("/v1/phone/credentials").status_code == 409
    account.api.delete(f"/v1/phone/numbers/{account.listed('numbers')[0]['id']}")
    assert account.api.delete("/v1/phone/credentials").status_code == 204
    assert account.api.get("/v1/phone").json() == {
        "credentials": "deployment",
        "limits": {"numbers": 3, "concurrent_calls": 100, "countries": ["US"]},
    }


def test_real_twilio_needs_a_public_https_address():
    with pytest.raises(NotSetUp, match="SIDECAR_PUBLIC_URL"):
        check_reachable(Settings(public_url="http://127.0.0.1:8000"))
    check_reachable(Settings(public_url="https://voice.example.com"))


def test_even_a_stand_in_needs_an_address():
    with pytest.raises(NotSetUp, match="SIDECAR_PUBLIC_URL"):
        check_reachable(Settings(public_url=None, twilio_base_url="http://127.0.0.1:9000"))
    check_reachable(Settings(public_url="http://127.0.0.1:8000", twilio_base_url="http://127.0.0.1:9000"))


def test_missing_credentials_are_named(server):
    assert server.api.get("/v1/phone").json()["credentials"] is None
    reply = server.api.get("/v1/phone/available-numbers")
    assert (reply.status_code, "SIDECAR_TWILIO_ACCOUNT_SID" in reply.json()["detail"]) == (409, True)
