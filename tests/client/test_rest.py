import json
import time
from datetime import UTC, datetime
from inspect import signature
from typing import get_type_hints
from zipfile import ZipFile

import pytest
from sidecar_client import ApiError, AsyncSidecar, Sidecar, models

from tests.support.calls import delivery, ended
from tests.support.directives import lies
from tests.support.server import API_KEY
from tests.support.webhooks import NUMBER, STARTED

PAST_CALL = {"id": "past", "messages": [{"role": "assistant", "content": "You're booked for Thursday."}]}
SCHEMAS = {
    "Agent": "AgentView",
    "AuditEntry": "AuditEntry",
    "AuditTarget": "AuditTarget",
    "Call": "CallDetail",
    "CallReference": "Attached",
    "CallSummary": "ListedCall",
    "Capability": "CellView",
    "Deduction": "DeductionView",
    "Dismissal": "DismissalView",
    "Erasure": "Erasure",
    "Event": "EventView",
    "Finding": "FindingView",
    "ImportProblem": "ProblemView",
    "ImportTally": "ImportTally",
    "Intervention": "WhisperRecord",
    "Key": "KeyView",
    "NewKey": "KeyWithSecret",
    "Provider": "ProviderView",
    "Refusal": "Refusal",
    "Report": "ReportDetail",
    "Retention": "Retention",
    "RetentionPreview": "Preview",
    "ToolRun": "ToolView",
    "Turn": "TurnView",
    "WhisperRecord": "WhisperView",
}


class Blocking:
    """Runs the blocking client through the same test as the other."""

    def __init__(self, *arguments, **options):
        self._sidecar = Sidecar(*arguments, **options)

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            return getattr(self._sidecar, name)(*args, **kwargs)

        async def each(*args, **kwargs):
            for item in await call(*args, **kwargs):
                yield item

        return each if "Iterator" in str(signature(getattr(Sidecar, name)).return_annotation) else call


@pytest.fixture(params=[Blocking, AsyncSidecar])
async def connect(request):
    made = []
    yield lambda *arguments, **options: made.append(request.param(*arguments, **options)) or made[-1]
    for client in made:
        await client.close()


@pytest.fixture
def sidecar(connect, account):
    return connect(account.url, account.key)


async def test_an_agent_and_its_calls_from_first_to_last(sidecar):
    agent = await sidecar.create_agent("Desk", "generic", preamble="Be brief.")
    assert (await sidecar.update_agent(agent["id"], preamble=None))["preamble"] is None
    rotated = await sidecar.rotate_token(agent["id"], "stream")
    assert (await sidecar.agent(agent["id"]))["stream_url"] == rotated["stream_url"] != agent["stream_url"]
    assert agent["id"] in [each["id"] async for each in sidecar.agents()]
    assert "pipecat" in [each["id"] async for each in sidecar.providers()]

    lines = "\n".join(json.dumps({**PAST_CALL, "id": f"past-{n}"}) for n in range(5))
    assert (await sidecar.import_calls(agent["id"], lines.encode()))["imported"] == 5
    calls = [each async for each in sidecar.calls(agent["id"], limit=2)]
    assert len({each["id"] for each in calls}) == 5
    assert (await sidecar.call(calls[0]["id"]))["transcript"][0]["role"] == "agent"
    assert "speech" in [event["type"] async for event in sidecar.events(calls[0]["id"])]
    await sidecar.post_outcome(calls[0]["id"], 120)
    assert (await sidecar.call(calls[0]["id"]))["outcome"] == 120

    await sidecar.erase_call(calls[0]["id"])
    assert len([each async for each in sidecar.calls(agent["id"])]) == 4
    with pytest.raises(ApiError, match="409: this agent cannot attach"):
        await sidecar.attach(agent["id"], "c1")
    await sidecar.delete_agent(agent["id"])
    with pytest.raises(ApiError) as refused:
        await sidecar.agent(agent["id"])
    assert refused.value.status == refused.value.problem["status"] == 404


async def test_reviewing_a_call(sidecar, account):
    agent = account.agent()
    agent.send(delivery(*lies()))
    call_id = agent.call()["id"]
    assert (await sidecar.whisper(call_id, "Offer a call back."))["call_id"] == call_id
    agent.send(delivery(ended()))
    graded = agent.graded()
    [finding] = [each["id"] for each in graded["findings"] if each["kind"] == "unbacked_claim"]

    for is_done in (True, False):
        await sidecar.mark_called_back(call_id, is_done)
        assert bool(agent.call()["called_back_at"]) == is_done
    assert (await sidecar.dismiss_finding(call_id, finding, "Booked by hand."))["score"] > graded["score"]
    await sidecar.withdraw_dismissal(call_id, finding)
    assert (await sidecar.report(call_id))["score"] == graded["score"]
    with pytest.raises(ApiError, match="409: the call has not been judged"):
        await sidecar.label_call(call_id, "good", reason="It recovered.")
    assert [each async for each in sidecar.refusals(agent.id)] == []


async def test_keys_retention_and_their_audit(sidecar):
    expiry = datetime(2099, 1, 1, tzinfo=UTC)
    key = await sidecar.create_key("Reports", scope="read-only", expires_at=expiry)
    assert (key["scope"], datetime.fromisoformat(key["expires_at"])) == ("read-only", expiry)
    await sidecar.revoke_key(key["id"])
    keys = sidecar.keys()
    assert [each async for each in keys if each["is_active"]] == [await sidecar.current_key()]

    assert (await sidecar.preview_retention(30))["calls_due"] == 0
    assert (await sidecar.retention())["days"] is None
    assert (await sidecar.set_retention(30))["days"] == 30
    assert len([each async for each in sidecar.audit(action="key", limit=1)]) == 2
    assert [each async for each in sidecar.audit(since=expiry)] == []


async def test_an_old_url_works_through_the_overlap(sidecar, account):
    agent = account.agent()

    rotated = await sidecar.rotate_token(agent.id, "webhook", overlap_seconds=600)

    assert rotated["webhook_url"] != agent.fields["webhook_url"]
    agent.send(delivery(STARTED))


async def test_exporting_and_erasing(sidecar, account, tmp_path):
    agent = account.agent()
    agent.send(delivery(STARTED, ended()))

    assert (await sidecar.preview_erasure(NUMBER))["erased"]["calls"] == 1
    await sidecar.export(file := tmp_path / "all.zip")
    assert (await sidecar.erase_number(NUMBER, mentions="skip"))["erased"]["calls"] == 1

    with ZipFile(file) as archive:
        assert any(NUMBER.encode() in archive.read(name) for name in archive.namelist())
    assert (list(tmp_path.iterdir()), file.stat().st_mode & 0o077, agent.calls()) == ([file], 0, [])


@pytest.mark.parametrize(("status", "cause"), [(403, "not yours"), (200, "not a zip")])
async def test_a_failed_export_leaves_the_last_one(connect, operator, tmp_path, status, cause):
    operator.answer = lambda request: (status, {"detail": "not yours"})
    (file := tmp_path / "all.zip").write_text("last week's")

    with pytest.raises(ApiError, match=cause):
        await connect(operator.url, API_KEY).export(file)

    assert [each.read_text() for each in tmp_path.iterdir()] == ["last week's"]


@pytest.mark.parametrize(
    ("method", "options", "status", "retry_after", "sent"),
    [
        ("GET", {}, 503, "0", 3),
        ("PUT", {"json": {}}, 503, "0", 3),
        ("POST", {"content": b"calls"}, 429, "0", 3),
        ("POST", {"headers": {"Idempotency-Key": "k"}}, 503, "0", 3),
        ("POST", {"json": {}}, 503, "0", 1),
        ("POST", {"files": {"file": b"calls"}}, 429, "0", 1),
        ("GET", {}, 500, "0", 1),
        ("GET", {}, 429, "3600", 1),
        ("GET", {}, 429, "soon", 1),
    ],
)
async def test_a_request_is_repeated_only_where_that_is_asked_for_and_safe(
    connect, operator, method, options, status, retry_after, sent
):
    operator.answer = lambda request: (status, {}, {"Retry-After": retry_after})

    with pytest.raises(ApiError) as refused:
        await connect(operator.url, API_KEY).request(method, "/v1/things", **options)

    assert [each.body for each in operator.requests] == [operator.requests[0].body] * sent
    assert refused.value.retry_after == (float(retry_after) if retry_after.isdigit() else None)


async def test_a_retry_waits_as_long_as_it_is_told(connect, operator):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return (200, {"days": 7}) if len(times) % 2 == 0 else (429, {}, {"Retry-After": "0.2"})

    operator.answer = answer
    assert await connect(operator.url, API_KEY).retention() == {"days": 7}
    assert times[1] - times[0] >= 0.2
    with pytest.raises(ApiError, match="429"):
        await connect(operator.url, API_KEY, retries=0).retention()


def test_the_two_clients_take_the_same_arguments():
    def methods(kind):
        public = (name for name in vars(kind) if name == "__init__" or not name.startswith("_"))
        return {name: signature(getattr(kind, name)).parameters for name in public}

    assert methods(AsyncSidecar) == methods(Sidecar)


def test_no_server_is_an_api_error(dead_url):
    with Sidecar(dead_url.replace("ws", "http", 1), API_KEY) as sidecar, pytest.raises(ApiError) as failed:
        sidecar.agent("a")

    assert failed.value.status is None


@pytest.mark.parametrize(("name", "schema"), SCHEMAS.items())
def test_the_server_has_every_field_that_the_types_name(server, name, schema):
    served = server.api.get("/openapi.json").json()["components"]["schemas"][schema]["properties"]

    assert get_type_hints(getattr(models, name)).keys() <= served.keys()
