import json
import re

import pytest

from control_plane.memory_evaluations.limits import MAX_RUN_BYTES
from tests.support.chats import assistant, user
from tests.support.memory_runs import PATH, as_first_released, run, stored
from tests.support.server import new_account


def test_a_run_is_stored_listed_read_and_erased_by_its_account_alone(account, server):
    first, second = stored(account, run()), stored(account, run(is_judged=True), name=" March ")
    path, stranger = f"{PATH}/{second['id']}", new_account(server)

    page = account.api.get(PATH, params={"limit": 1}).json()
    assert page["data"] + account.api.get(PATH, params={"cursor": page["next_cursor"]}).json()["data"] == [
        second,
        first,
    ]
    assert (second["name"], second["is_judged"], second["unjudged_runs"]) == ("March", True, 4)
    assert (first["is_judged"], first["present"]) == (False, {"full": 1, "window": 0, "fading": 1})
    assert account.api.get(path).json() == second | {"report": run(is_judged=True)}
    assert stranger.api.get(PATH).json()["data"] == []
    assert [stranger.api.request(method, path).status_code for method in ("GET", "DELETE")] == [404, 404]
    assert server.http.post(PATH, json=run()).status_code == 401
    assert [account.api.request(method, path).status_code for method in ("DELETE", "GET")] == [204, 404]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_an_editor_saved_it(account, encoding):
    text = json.dumps(run(), indent=2).replace("\n", "\r\n") + "\r\n"

    made = account.api.post(PATH, content=text.encode(encoding)).json()

    assert account.api.get(f"{PATH}/{made['id']}").json()["report"] == run()


def test_a_download_and_a_file_of_the_first_release_are_taken(account):
    download = account.api.get(f"{PATH}/{stored(account, run())['id']}").json()

    assert stored(account, download)["probes"] == stored(account, as_first_released(run()))["probes"] == 2


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda report: report.pop("plan"), "missing required field `plan`"),
        (lambda report: report["trials"].clear(), "no trials"),
        (lambda report: report["arms"].pop("window"), "arms are not those"),
        (lambda report: report["trials"][1].update(case=7), "trials[1] names a case"),
        (lambda report: report["trials"][1].update(probe=-1), "trials[1] names a case"),
        (lambda report: report["trials"][0].update(sent=[[0, 999]]), "trials[0] names a case"),
        (lambda report: report["trials"][0].update(sent=[[0, 20]] * 9), "trials[0] names a case"),
        (lambda report: report["trials"][0].update(tokens=10**400), "negative or too large"),
        (lambda report: report["trials"][0].update(verdicts=[{"remembers": True}] * 101), "100 verdicts"),
        (lambda report: report["cases"][0]["probes"][0].update(planted_at=999), "planted_at"),
        (lambda report: report.update(matching="x" * 70_000), "64 KiB"),
    ],
)
def test_a_run_that_could_not_be_shown_is_refused_with_its_fault(account, spoil, cause):
    report = run()
    spoil(report)

    response = account.api.post(PATH, json=report)

    assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text


@pytest.mark.parametrize(
    ("body", "status", "advice"),
    [
        (b"", 400, "--format json"),
        (b"2 probes in 1 call, at max_tokens 600", 400, "--format json"),
        (b"[]", 422, "--format json"),
        (b" " * (MAX_RUN_BYTES + 1), 413, "16 MiB: run the evaluation with fewer --calls"),
    ],
    ids=["empty", "table", "list", "large"],
)
def test_another_kind_of_file_is_refused_with_advice(account, body, status, advice):
    response = account.api.post(PATH, content=body)

    assert (response.status_code, advice in response.json()["detail"]) == (status, True)


def test_no_card_number_is_stored(account):
    card, report = "4111 1111 1111 1111", run(is_judged=True)
    pieces = [assistant("What is your card number?"), user("5555 5555"), assistant("Yes."), user("5555 4444")]
    report["cases"][0]["messages"] += [user(f"It is {card}."), *pieces]
    report["cases"][0]["probes"][0].update(question=card, must_contain=[card])
    report["not_measured"]["ledger"] = card
    report["trials"][0].update(
        call=card, question=card, sent=[user('9 caller: "5555 5555"\n10 caller: "5555 4444"')]
    )
    report["trials"][0]["verdicts"][0].update(answer=f"It is {card}.", quote=card, problem=card)

    made = stored(account, report, name=card)

    [(row,)] = account.sql(
        "SELECT name || summary || report FROM memory_evaluations WHERE id = %s", made["id"]
    )
    assert re.findall(r"4111 |5555 | 4444", row) == []
    assert made["name"] == "[card number]"
