"""The real command and a real server, against a loopback stand-in for the vendor's settings API."""

import copy

import pytest

from sidecar_oracle.connecting import require_public
from sidecar_oracle.private.errors import StartupError

KEY = "vendor-key-5d1f"


class VendorAgent:
    """A PATCH replaces each field that it names, and null clears one."""

    def __init__(self, vendor, **fields):
        self.fields = fields
        self.original = copy.deepcopy(fields)
        self.patches = 0
        self.refuses = self.loses_reply = False
        vendor.answer = self._answer

    def _answer(self, request):
        if request.headers["authorization"] != f"Bearer {KEY}":
            return 401, {}
        if request.method == "PATCH" and self.refuses:
            return 400, {}
        if request.method == "PATCH":
            self.patches += 1
            self.fields = {
                name: value for name, value in (self.fields | request.json).items() if value is not None
            }
            return 502 if self.loses_reply else 200, self.fields
        return 200, [] if request.path == "/phone-number" else self.fields


def connect(server, agent, *flags, **settings):
    arguments = ("connect", agent.fields["provider"], "a1", "--agent", agent.id, *flags)
    result = server.run(*arguments, **{"public_url": server.url} | settings)
    result.said = result.stdout + result.stderr
    for secret in (KEY, "operator-secret", agent.fields["webhook_url"].rpartition("/")[2]):
        assert secret not in result.said
    return result


def now(server, agent):
    return server.api.get(f"/v1/agents/{agent.id}").json()


@pytest.mark.slow
def test_vapi_is_previewed_connected_and_put_back(server, vendor, operator):
    theirs = {"url": f"{operator.url}/operator-secret", "headers": {"X-Token": "operator-secret"}}
    assistant = VendorAgent(vendor, id="a1", server=theirs)
    agent = server.agent("vapi", provider_api_key=KEY, provider_options={"api_url": vendor.url})

    assert "events added: transcript" in connect(server, agent).stdout
    assert (assistant.patches, now(server, agent)["relay_url"]) == (0, None)

    assert connect(server, agent, "--apply").returncode == 0
    assert assistant.fields["server"] == theirs | {"url": agent.fields["webhook_url"]}
    assert "transcript" in assistant.fields["serverMessages"]
    operator.answer = lambda request: (200, {"results": []})
    reply = agent.post({"message": {"type": "tool-calls", "toolCallList": []}}, headers=theirs["headers"])
    assert (reply.json(), operator.requests[0].headers["x-token"]) == ({"results": []}, "operator-secret")
    assert "operator-secret" not in (server.data_dir / "connections" / agent.id).read_text()

    assert "already connected" in connect(server, agent, "--apply").stdout
    assert assistant.patches == 1

    agent.fields = server.api.post(f"/v1/agents/{agent.id}/tokens/webhook/rotate").json()
    assert connect(server, agent, "--apply").returncode == 0
    assert assistant.fields["server"]["url"] == agent.fields["webhook_url"]
    assert now(server, agent)["relay_url"] == theirs["url"]

    assert connect(server, agent, "--undo").returncode == 0
    assert assistant.fields == assistant.original
    assert "Nothing to undo" in connect(server, agent, "--undo").stdout


@pytest.mark.slow
def test_a_failed_apply_leaves_the_webhook_working_and_can_be_undone(server, vendor, operator, monkeypatch):
    monkeypatch.setenv("RETELL_API_KEY", KEY)
    theirs = VendorAgent(vendor, agent_id="a1", webhook_url=operator.url, webhook_events=["call_analyzed"])
    agent = server.agent("retell", provider_options={"api_url": vendor.url})

    theirs.refuses = True
    refused = connect(server, agent, "--apply")
    assert (refused.returncode, "HTTP 400" in refused.stderr, theirs.fields) == (1, True, theirs.original)

    theirs.refuses, theirs.loses_reply = False, True
    assert connect(server, agent, "--apply").returncode == 1
    assert theirs.fields["webhook_url"] == agent.fields["webhook_url"]
    agent.send({"event": "call_analyzed", "call": {"call_id": "c1"}})
    assert operator.requests[0].json["event"] == "call_analyzed"
    assert now(server, agent)["has_provider_api_key"]

    theirs.loses_reply = False
    assert connect(server, agent, "--undo").returncode == 0
    assert theirs.fields == theirs.original


@pytest.mark.slow
def test_an_address_at_which_we_do_not_answer_changes_nothing(server, vendor, operator):
    theirs = VendorAgent(vendor, agent_id="a1", webhook_url=operator.url)
    agent = server.agent("retell", provider_api_key=KEY, provider_options={"api_url": vendor.url})
    operator.answer = lambda request: (404, {})

    assert "Set SIDECAR_PUBLIC_URL" in connect(server, agent, "--apply", public_url=None).stderr
    assert "does not answer" in connect(server, agent, "--apply", public_url=operator.url).stderr
    assert (theirs.patches, now(server, agent)["relay_url"]) == (0, None)


@pytest.mark.parametrize("url", ["http://127.0.0.1:8000", "https://localhost", "http://sidecar.example"])
def test_a_public_vendor_needs_a_public_address(url):
    require_public("https://sidecar.example", "https://vendor.example")
    with pytest.raises(StartupError, match="not a public https address"):
        require_public(url, "https://vendor.example")
