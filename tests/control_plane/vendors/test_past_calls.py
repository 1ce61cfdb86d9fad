import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[2] / "samples"


def sample(provider, line):
    return json.loads((SAMPLES / f"{provider}.jsonl").read_text().splitlines()[line])


def vapi(request):
    if request.path == "/call":
        return [
            {"id": name, "createdAt": "2026-10-06T12:00:00Z", "status": "ended"}
            for name in ("a", "gone", "b")
        ]
    return {"orgId": "o", "artifact": sample("vapi", -1)["message"]["artifact"]}


def retell(request):
    if request.path != "/v3/list-calls":
        return sample("retell", 6)["call"]
    if "pagination_key" in request.json:
        return {"items": [{"call_id": "b"}], "has_more": False}
    return {"items": [{"call_id": "a"}, {"call_id": "gone"}], "has_more": True, "pagination_key": "next"}


def elevenlabs(request):
    if request.path != "/v1/convai/conversations":
        return sample("elevenlabs", -1)["data"]
    names, is_first = (("b",), False) if "cursor" in request.query else (("a", "gone"), True)
    listed = [{"conversation_id": name, "status": "done"} for name in names]
    return {"conversations": listed, "has_more": is_first, "next_cursor": "next" if is_first else None}


@pytest.mark.parametrize("api", [vapi, retell, elevenlabs])
def test_import_pages_waits_out_a_rate_limit_and_fetches_nothing_twice(server, vendor, api):
    def answer(request):
        if len(vendor.requests) == 2:
            return 429, {}, {"Retry-After": "0.6"}
        return (404, {}) if request.path.endswith("/gone") else (200, api(request))

    vendor.answer = answer
    agent = server.agent(api.__name__, provider_api_key="key", provider_options={"api_url": vendor.url})
    command = ("import", "--from", api.__name__, "--since", "2026-10-01", "--agent", agent.id)

    done = server.run(*command)

    assert (done.returncode, "call gone: the vendor answered HTTP 404" in done.stderr) == (2, True)
    assert vendor.requests[2].at - vendor.requests[1].at >= 0.6
    assert {call["provider_call_id"]: call["needs_call_back"] for call in agent.calls()} == {
        "a": True,
        "b": True,
    }
    assert "2 already there" in server.run(*command).stdout
    assert sum(request.path.endswith("/b") for request in vendor.requests) == 1


def test_a_wrong_key_is_named(server, vendor, monkeypatch):
    vendor.answer = lambda request: (401, {})
    monkeypatch.setenv("VAPI_API_KEY", "wrong")
    done = server.run("import", "--from", "vapi", "--since", "2026-10-01", "--api-url", vendor.url)
    assert (done.returncode, "check the API key" in done.stderr, len(vendor.requests)) == (2, True, 1)
