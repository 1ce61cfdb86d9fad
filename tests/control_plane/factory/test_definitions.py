import psycopg
import pytest

SECRET = "c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0LXNlY3JldA=="
TOOL = {"name": "find_order", "description": "Find an order.", "url": "http://127.0.0.1:9/orders"}


def refusal(server, **fields):
    response = server.api.post("/v1/agents", json={"name": "A", "provider": "factory", **fields})
    assert response.status_code == 422
    return response.json()["detail"]


def test_faults_are_refused_with_their_place(server):
    stages = [{"name": "a", "goal": "A."}, {"name": "b", "goal": "B."}]
    assert refusal(server, conversation={"stages": stages}).startswith(
        "conversation.stages.1: stage 'b' is unreachable"
    )
    assert refusal(server, conversation={"tools": ["end_call", "fly"]}).startswith(
        "conversation.tools.1: unknown tool 'fly'"
    )
    assert refusal(server, template="butler").startswith("template: ")
    assert refusal(server, provider="vapi", toolbox={}) == "toolbox: is only for the provider factory"
    assert refusal(server, toolbox={"http": [TOOL]}).startswith("toolbox.signing_secret: is needed")
    plain = {"http": [TOOL | {"url": "http://orders.example/find"}], "signing_secret": SECRET}
    assert refusal(server, toolbox=plain).startswith("toolbox.http.0.url: ")


def test_each_template_makes_an_agent_and_given_settings_replace_its_own(server):
    hours = {"timezone": "Europe/Rome", "hours": {"sat": ["09:00-12:00"]}}
    templates = server.api.get("/v1/agent-templates").json()["data"]
    assert [each["name"] for each in templates] == ["receptionist", "sales"]
    for each in templates:
        fields = server.agent("factory", template=each["name"], toolbox={"appointments": hours}).fields
        assert len(fields["conversation"]["stages"]) == 4
        assert fields["toolbox"]["appointments"]["hours"] == hours["hours"]
        assert fields["proxy"]["sentence_gate"]


def test_versions_are_listed_without_secrets_and_cannot_be_rewritten(server):
    definition = {"name": "A", "provider": "factory", "toolbox": {"http": [TOOL], "signing_secret": SECRET}}
    path = f"/v1/agents/{server.agent(**definition).id}"

    assert server.api.put(path, json=definition).json()["version"] == 1
    assert server.api.patch(path, json={"conversation": {"greeting": "Hi."}}).json()["version"] == 2
    assert server.api.put(path, json=definition).json()["version"] == 3

    first = server.api.get(f"{path}/versions", params={"limit": 2}).json()
    rest = server.api.get(f"{path}/versions", params={"cursor": first["next_cursor"]}).json()
    versions = first["data"] + rest["data"]
    assert [each["version"] for each in versions] == [3, 2, 1]
    assert [each["definition"]["conversation"]["greeting"] == "Hi." for each in versions] == [
        False,
        True,
        False,
    ]
    assert SECRET not in server.stored_text()
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        server.sql("UPDATE agent_versions SET definition = '{}'")
    assert server.api.delete(path).status_code == 204


def test_drafting_without_a_model_names_the_setting(server):
    response = server.api.post("/v1/agent-drafts", json={"description": "A florist."})
    assert (response.status_code, "SIDECAR_MODEL" in response.text) == (409, True)
