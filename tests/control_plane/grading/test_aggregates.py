from datetime import UTC, datetime
from uuid import uuid4

import pytest

from tests.support.calls import caller, delivery
from tests.support.reports import get

TRIAL = str(uuid4())
COLUMNS = "score, label, judge_status, criteria_labels, arm, directive_version, trial_id, is_canary, is_test"
ROWS = [
    (1.0, None, None, None, "supervised", 1, TRIAL, False, False),
    (0.4, None, None, None, "holdout", None, None, False, False),
    (0.8, "great", "done", '{"polite": "ok", "brief": "good"}', "supervised", 2, TRIAL, True, False),
    (0.1, "poorly", "done", '{"polite": "great"}', "observed", None, None, False, False),
    (None, None, "failed", '{"polite": null}', "supervised", 1, None, False, False),
    (0.95, "perfectly", "done", None, "supervised", 2, None, False, True),
]


@pytest.fixture(scope="module")
def history(server):
    """An agent with one of ROWS on each of the first days of March, and a call that is still live."""
    agent = server.agent()
    for day, row in enumerate(ROWS, 1):
        server.sql(
            f"INSERT INTO calls (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at,"
            f" created_at, {COLUMNS}) SELECT gen_random_uuid(), account_id, id, 'c', 1, 'ended', now(), %s,"
            f" {', '.join(['%s'] * len(row))} FROM agents WHERE id = %s",
            datetime(2025, 3, day, tzinfo=UTC),
            *row,
            agent.id,
        )
    agent.send(delivery(caller("Hello?")))
    return agent


def test_pooled_sources_are_marked_and_shown_apart(history):
    found = get(history, "objective/distribution")
    assert (found["calls"], found["ungraded"], found["mean"], found["mixed"]) == (4, 1, 0.575, True)
    assert found["labels"] == {"poorly": 1, "ok": 0, "good": 0, "great": 1, "perfectly": 0}
    assert found["buckets"] == [0.15, 0.075, 0.025, 0, 0.25, 0, 0.0375, 0.0875, 0.0875, 0.2875]
    assert found["interval"][0] < 0.575 < found["interval"][1]
    assert {source: each["mean"] for source, each in found["by_source"].items()} == {
        "deterministic": 0.7,
        "judged": 0.45,
    }
    judged = get(history, "objective/distribution", source="judged")
    assert (judged["mixed"], judged["by_source"]) == (False, None)
    assert judged["sources"] == {"deterministic": 0, "judged": 2}


@pytest.mark.parametrize(
    ("filters", "calls", "ungraded", "mean"),
    [
        ({"source": "deterministic"}, 2, 0, 0.7),
        ({"source": "judged"}, 2, 1, 0.45),
        ({"test": True}, 1, 0, 0.95),
        ({"criterion": "polite"}, 2, 1, 0.6),
        ({"criterion": "unheard of"}, 0, 0, None),
        ({"directive_version": 1}, 1, 1, 1),
        ({"directive_version": 0}, 2, 0, 0.25),
        ({"arm": "supervised"}, 2, 1, 0.9),
        ({"arm": "holdout"}, 1, 0, 0.4),
        ({"arm": "canary"}, 1, 0, 0.8),
        ({"arm": "control"}, 1, 0, 1),
        ({"trial": TRIAL}, 2, 0, 0.9),
        ({"label": "great"}, 1, 0, 0.8),
        ({"label": "great", "criterion": "polite"}, 1, 0, 0.8),
        ({"bucket": 0}, 1, 0, 0.1),
        ({"bucket": 4}, 1, 0, 0.4),
        ({"bucket": 9}, 2, 0, 0.9),
        ({"bucket": 5}, 0, 0, None),
        ({"bucket": 5, "criterion": "polite"}, 1, 0, 0.4),
        ({"graded": False}, 0, 1, None),
        ({"review": "unreviewed"}, 2, 0, 0.45),
        ({"since": "2025-03-02", "until": "2025-03-04T20:00+20:00"}, 2, 0, 0.6),
    ],
)
def test_the_distribution_and_the_reports_share_their_filters(history, filters, calls, ungraded, mean):
    found = get(history, "objective/distribution", **filters)
    assert (found["calls"], found["ungraded"], found["mean"]) == (calls, ungraded, mean)
    assert len(get(history, "reports", **filters)["data"]) == calls + ungraded


@pytest.mark.parametrize(
    ("params", "means"),
    [
        ({"group_by": "criterion"}, [("brief", 0.6), ("polite", 0.6)]),
        ({"group_by": "criterion", "criterion": "brief"}, [("brief", 0.6)]),
        ({"group_by": "directive_version"}, [(0, 0.25), (1, 1), (2, 0.8)]),
        ({"group_by": "arm"}, [("holdout", 0.4), ("observed", 0.1), ("supervised", 0.9)]),
        ({"group_by": "arm", "trial": TRIAL}, [("canary", 0.8), ("control", 1)]),
        ({"group_by": "day", "criterion": "polite", "until": "2025-03-04"}, [("2025-03-03", 0.4)]),
    ],
)
def test_groups(history, params, means):
    found = get(history, "objective/distribution", **params)
    assert [(group["key"], group["mean"]) for group in found["groups"]] == means
    whole = get(history, "objective/distribution", **{k: v for k, v in params.items() if k != "group_by"})
    assert found | {"groups": None} == whole


@pytest.mark.slow
def test_another_account_sees_none_of_it(server, history):
    by_agent = server.api.get("/v1/objective/distribution", params={"group_by": "agent"}).json()["groups"]
    assert {group["key"]: group["mean"] for group in by_agent}[history.id] == 0.575
    other = server.client(server.run("keys", "create", "--account", "grading-other").stdout.strip())
    for path in ("objective/distribution", "objective/agreement", "reports", "reports/export"):
        assert other.get(f"/v1/{path}", params={"agent": history.id}).status_code == 404
    assert other.get("/v1/objective/distribution").json()["calls"] == 0
    call_id = history.calls()[0]["id"]
    assert other.get(f"/v1/reports/{call_id}").status_code == 404
    assert other.post(f"/v1/calls/{call_id}/judge").status_code == 404
    assert other.post(f"/v1/calls/{call_id}/labels", json={"label": "ok"}).status_code == 404


@pytest.mark.parametrize(
    "params",
    [
        {"source": "both"},
        {"arm": "left"},
        {"group_by": "moon"},
        {"criterion": "a\0"},
        {"directive_version": 2**40},
        {"since": "0001-01-01T00:00+20:00"},
        {"until": "2025-01-01", "since": "2025-02-01"},
    ],
)
def test_a_bad_filter_is_named(server, params):
    refused = server.api.get("/v1/objective/distribution", params=params)
    assert refused.status_code == 422 and refused.json()["detail"].startswith(next(iter(params)))
