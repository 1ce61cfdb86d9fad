"""/v1/erasures"""

import pytest

from control_plane.campaigns.sheets import MAX_ROWS
from tests.support import memory_runs
from tests.support.calls import called, caller, delivery, ended
from tests.support.campaigns import Campaign
from tests.support.erasing import (
    appointment,
    call_from,
    counts,
    erase,
    files_holding,
    plain_recording,
    preview,
    unique_number,
    unique_word,
)
from tests.support.server import new_account
from tests.support.waiting import eventually

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@pytest.fixture
def number():
    return unique_number()


def at_home(number):
    return f"({number[2:5]}) {number[5:8]}-{number[8:]}"


def test_all_that_is_known_of_a_number_goes_and_nothing_else(account, number):
    agent, word, other = account.agent(), unique_word(), unique_number()
    said = caller(f"I take {word}.")
    theirs = [
        call_from(agent, spelt, said) for spelt in (number, at_home(number), f"sip:{number}@example.com")
    ]
    call_from(agent, None, said, name=f"in-{number[1:]}-0930")
    call_from(agent, number, said, name="live", is_live=True)
    kept = call_from(agent, other)
    plain_recording(account, theirs[0], b"audio")
    appointment(account, word, in_days=-3, phone=number)
    appointment(account, word, in_days=3, call_id=theirs[1])
    campaign = Campaign(account.agent("factory"), [{"phone": number, "drug": word}, {"phone": other}])
    run = memory_runs.run()
    run["cases"][0]["messages"][2]["content"] = f"Ring {at_home(number)} about {word}."
    memory_runs.stored(account, run)

    foreseen = preview(account, at_home(number), region="US")
    assert counts(foreseen) == {
        "calls": 5,
        "live_calls": 1,
        "recordings": 1,
        "appointments": 2,
        "contacts": 1,
    }
    assert (foreseen["appointments_to_come"], len(agent.calls())) == (1, 6)
    assert erase(account, number) == foreseen

    agent.send(delivery(said, ended(), call_id="live"))
    left = account.stored_text()
    assert [each for each in (word, number[2:], at_home(number)) if each in left] == []
    assert [call["id"] for call in agent.calls()] == [kept]
    assert counts(erase(account, number)) == {}
    assert campaign.upload(json=[later := unique_number()]).json()["added"] == 1
    assert [each["phone"] for each in campaign.contacts()] == [other, later]
    assert word not in account.output and number[2:] not in account.output


@pytest.mark.slow
def test_no_file_but_the_databases_own_ever_holds_them(account, number):
    call_from(account.agent(), number, caller(word := unique_word()))
    erase(account, number)
    for text in (word, number[2:]):
        assert {path.parts[:2] for path in files_holding(account.data_dir, text)} == {("postgres", "data")}


def test_another_account_keeps_its_own_calls_with_that_number(account, server, number):
    neighbour = new_account(server)
    agent = neighbour.agent()
    call_from(agent, number)
    call_from(agent, None, caller(f"Ring {number}."))
    appointment(neighbour, "Ana", in_days=-3, phone=number)
    Campaign(neighbour.agent("factory"), [number])
    before = preview(neighbour, number, mentions="erase")
    assert counts(erase(account, number, mentions="erase")) == {}
    assert preview(neighbour, number, mentions="erase") == before
    assert counts(before) == {"calls": 2, "appointments": 1, "contacts": 1}


def test_calls_that_only_mention_it_are_listed_and_go_when_asked(account, number):
    agent, other = account.agent(), unique_number()
    mentioning = [
        call_from(agent, other, caller(f"My mother is on {at_home(number)}.")),
        call_from(agent, other, caller(" ".join(DIGITS[int(digit)] for digit in number[2:])), is_live=True),
        call_from(agent, None, called(arguments={"phone": int(number[2:])})),
        call_from(agent, other, metadata={"next_of_kin": number}),
    ]
    kept = call_from(agent, other, caller(f"Order {number[2:]}7, or +44 {number[2:]}, one two three."))
    assert preview(account, number, mentions="skip")["mentions"] is None
    listed = erase(account, number)
    assert (counts(listed), listed["mentions"], listed["mentioned_in"]) == ({}, 4, mentioning[::-1])
    assert counts(erase(account, number, mentions="erase")) == {"calls": 4, "live_calls": 1}
    assert [call["id"] for call in agent.calls()] == [kept]


def test_the_search_reaches_the_oldest_of_many_calls(account, number):
    agent = account.agent()
    oldest = call_from(agent, None, caller(f"Ring {number}."))
    account.sql(
        "INSERT INTO calls"
        " (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at, caller_number)"
        " SELECT gen_random_uuid(), %s, %s, n, 0, 'ended', now(), CASE WHEN n %% 4 = 0 THEN %s END"
        " FROM generate_series(1, 220) n",
        *(account.account_id, agent.id, number),
    )
    done = erase(account, number)
    assert (counts(done), done["mentioned_in"]) == ({"calls": 55}, [oldest])
    assert counts(preview(account, number)) == {}


def test_the_do_not_call_entry_goes_on_protecting_them(account, number):
    account.api.post(
        "/v1/do-not-call", json=[number], params={"note": (word := unique_word())}
    ).raise_for_status()
    assert word in account.api.get("/v1/do-not-call").text
    assert erase(account, number)["on_do_not_call_list"]
    [entry] = account.api.get("/v1/do-not-call").json()["data"]
    assert (entry["phone"], entry["note"]) == (number, None)
    assert Campaign(account.agent("factory")).upload(json=[number]).json()["added"] == 0


def test_a_paused_campaign_no_longer_names_them_as_its_cause(account, number):
    campaign = Campaign(account.agent("factory"), [number, unique_number()])
    cause = "5 calls in a row failed: Twilio refused: {} cannot be called (code 21215)"
    paused = "UPDATE campaigns SET status = 'paused', detail = %s WHERE id = %s"
    account.sql(paused, cause.format(number), campaign.id)
    erase(account, number)
    assert campaign.view()["detail"] == cause.format("[erased]")


def test_a_full_list_can_be_paged_past_the_gaps_that_erasures_leave(account):
    campaign = Campaign(account.agent("factory"), [unique_number()])
    account.sql("UPDATE campaign_contacts SET position = %s WHERE campaign_id = %s", MAX_ROWS, campaign.id)
    campaign.upload(json=[unique_number(), last := unique_number()]).raise_for_status()
    path = f"{campaign.url}/contacts"
    cursor = account.api.get(path, params={"limit": 2}).json()["next_cursor"]
    rest = account.api.get(path, params={"cursor": cursor}).raise_for_status().json()
    assert [each["phone"] for each in rest["data"]] == [last]


def test_appointments_to_come_can_be_kept_until_they_are_over(account, number):
    appointment(account, "past", in_days=-3, phone=number)
    appointment(account, "coming", in_days=3, phone=number)
    done = erase(account, number, keep_appointments_to_come=True)
    assert (counts(done), done["appointments_to_come"]) == ({"appointments": 1}, 1)

    def held():
        return account.sql("SELECT name FROM appointments WHERE phone = %s", number)

    assert held() == [("coming",)]
    account.sql("UPDATE appointments SET status = 'cancelled' WHERE phone = %s", number)
    eventually(lambda: held() == [])


@pytest.mark.parametrize(
    ("wish", "cause"),
    [
        ({"number": "415 555 0123"}, "no + and country code"),
        ({"number": ""}, "no phone number"),
        ({"number": "+1"}, "not a valid phone number"),
        ({"number": "+1415555.*"}, "not one phone number"),
        ({"number": "4155550123", "region": "Narnia"}, "two letters"),
        ({"number": "+14155550123", "mentions": True}, "mentions"),
    ],
)
def test_a_number_is_never_guessed(server, wish, cause):
    response = server.api.post("/v1/erasures", json=wish)
    assert response.status_code == 422 and cause in response.json()["detail"]


@pytest.mark.slow
def test_the_command_looks_first_and_erases_when_told(account, number):
    agent = account.agent()
    call_from(agent, number)
    command = ("erase", at_home(number), "--region", "US", "--account", account.account_id)
    looked = account.run(*command, "--preview")
    assert "1  calls" in looked.stdout and "Nothing was erased." in looked.stdout
    assert len(agent.calls()) == 1
    assert account.run(*command, "--yes").stdout.endswith("Erased.\n")
    assert agent.calls() == []
    assert number[2:] not in account.stored_text()
    assert "number.erase" in account.api.get("/v1/audit").text
