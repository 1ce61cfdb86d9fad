import csv
import io

import pytest

from tests.support.calls import CLAIM, caller, delivery
from tests.support.listed_calls import CORRECTION, lie, listed, names, talk
from tests.support.server import new_account

MARCH = 1_741_000_000  # 2025-03-03T11:06:40Z


@pytest.fixture(scope="module")
def filled(server):
    account = new_account(server)
    agent = account.agent()
    talk(agent, "clean", "Hello", at=MARCH)
    lie(agent, "standing", at=3.5)
    lie(agent, "caught", CORRECTION)
    agent.send(delivery(caller("Hello"), call_id="live"))
    retell = account.agent("retell")
    account.api.post(f"/v1/agents/{retell.id}/imports", content="call_id,role,text\npast,user,Hello\n")
    account.sql("UPDATE calls SET label = 'good', directive_version = 2 WHERE agent_id = %s", retell.id)
    return account


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({}, "past live caught standing clean"),
        ({"provider": "retell"}, "past"),
        ({"provider": "nothing"}, ""),
        ({"status": "live"}, "live"),
        ({"finding": "unbacked_claim"}, "caught standing"),
        ({"false_claim": "caught"}, "caught"),
        ({"false_claim": "standing"}, "standing"),
        ({"call_back": "open"}, "standing"),
        ({"call_back": "done"}, ""),
        ({"score_from": 1}, "past clean"),
        ({"score_from": 0.4, "score_to": 0.4}, "standing"),
        ({"label": "good"}, "past"),
        ({"directive_version": 2}, "past"),
        ({"directive_version": 0, "q": "hello"}, "live clean"),
        ({"since": "2025-03-03T11:06:40", "until": "2025-03-03T12:06:41+01:00"}, "clean"),
        ({"until": "2025-03-03T11:06:40Z"}, ""),
        ({"since": "2025-03-04T00:00:00+23:00", "status": "ended"}, "past caught standing clean"),
        ({"test": True}, ""),
    ],
)
def test_the_list_and_the_export_take_the_same_filters(filled, query, found):
    assert names(filled, **query) == found.split()
    exported = csv.DictReader(io.StringIO(filled.api.get("/v1/calls/export", params=query).text))
    assert [row["provider_call_id"] for row in exported] == found.split()


@pytest.mark.parametrize(
    "query",
    ["score_from=nan", "score_to=2", "label=fine", "directive_version=9999999999", "provider=%00",
     "since=0001-01-01T00:00:00%2B10:00", "call_back=1"],
)  # fmt: skip
def test_a_bad_filter_is_refused(filled, query):
    assert filled.api.get(f"/v1/calls?{query}").status_code == 422


def test_false_claims_are_counted_and_the_standing_one_is_quoted(filled):
    calls = {call["provider_call_id"]: call for call in listed(filled)}
    counts = {
        name: (call["false_claims_caught"], call["false_claims_standing"]) for name, call in calls.items()
    }
    assert counts == {
        "past": (0, 0),
        "live": (None, None),
        "caught": (1, 0),
        "standing": (0, 1),
        "clean": (0, 0),
    }
    assert calls["standing"]["standing_claim"]["quote"] == CLAIM
    assert calls["caught"]["standing_claim"] is None


def test_a_dismissed_claim_counts_for_nothing(account):
    call = lie(account.agent(), "c1")
    findings = account.api.get(f"/v1/calls/{call['id']}").json()["findings"]
    [finding] = [each for each in findings if each["kind"] == "unbacked_claim"]
    path = f"/v1/calls/{call['id']}/findings/{finding['id']}/dismissal"
    assert account.api.put(path, json={"reason": "It was booked by hand."}).status_code == 200
    [after] = listed(account)
    assert (after["false_claims_standing"], after["standing_claim"]) == (0, None)
    assert names(account, finding="unbacked_claim") == names(account, call_back="open") == []


def test_the_export_holds_no_formula_and_no_other_accounts_call(filled, account):
    talk(account.agent(), "=1+1", number="+12025550142")
    response = account.api.get("/v1/calls/export")
    [row] = csv.DictReader(io.StringIO(response.text))
    assert (row["provider_call_id"], row["caller_number"], row["score"]) == ("'=1+1", "'+12025550142", "1.0")
    assert response.headers["content-disposition"] == 'attachment; filename="calls.csv"'


def test_a_call_back_is_marked_once_and_can_be_undone(account, filled):
    agent = account.agent()
    path = f"/v1/calls/{lie(agent, 'c1')['id']}/call-back"
    assert filled.api.put(path).status_code == filled.api.delete(path).status_code == 404

    done = account.api.put(path).json()
    assert done["called_back_at"] and account.api.put(path).json() == done
    assert (names(account, call_back="open"), names(account, call_back="done")) == ([], ["c1"])
    assert listed(account)[0]["called_back_at"] == agent.call()["called_back_at"] == done["called_back_at"]

    assert [account.api.delete(path).json()["called_back_at"] for _ in range(2)] == [None, None]
    assert names(account, call_back="open") == ["c1"]
    marks = [event["data"] for event in agent.events() if event["type"] == "call_back.marked"]
    assert marks == [{"is_done": True}, {"is_done": False}]


def test_nobody_is_called_back_while_they_are_on_the_line(filled):
    [call] = listed(filled, status="live")
    assert filled.api.put(f"/v1/calls/{call['id']}/call-back").status_code == 409
