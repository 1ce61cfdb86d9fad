from uuid import uuid4

from tests.support.chats import Proxied
from tests.support.long_calls import assistant, long_call, user


def test_each_request_shows_the_fate_of_every_message(server, model):
    proxy = Proxied(server, model, memory={"max_tokens": 250}, proxy={"deadline_ms": 2000})
    first = long_call("I'm allergic to penicillin.", question="What can I take?", gap=20)
    proxy.say(first)
    proxy.say([*first, assistant("Let me see."), user("Thanks.")])
    proxy.logged("prompt.sent", 2)
    path = f"/v1/calls/{proxy.agent.call()['id']}/prompts"

    page = server.api.get(path, params={"limit": 1}).json()
    rest = server.api.get(path, params={"cursor": page["next_cursor"]}).json()

    [shown] = page["data"]
    assert [each["turn"] for each in rest["data"]] == [shown["turn"] + 1] and rest["next_cursor"] is None
    fates = {at: each for each in shown["messages"] for at in range(each["first"], each["last"] + 1)}
    assert list(fates) == list(range(len(first)))
    assert (fates[0]["reason"], fates[5]["fate"], fates[5]["kind"]) == (
        "system_prompt",
        "pinned",
        "medical_or_safety",
    )
    assert any(each["fate"] == "dropped" for each in fates.values())
    tokens = shown["tokens"]
    assert tokens["memory"] <= 250 < tokens["full_history"] and 0 < tokens["system_prompt_share"] < 0.2
    assert shown["matching"] == "lexical"
    assert server.api.get(f"/v1/calls/{uuid4()}/prompts").status_code == 404


def test_a_pinned_kind_needs_a_way_to_be_found(server):
    body = {"name": "a", "provider": "generic", "memory": {"pin": [{"name": "legal"}]}}

    reply = server.api.post("/v1/agents", json=body)

    assert reply.status_code == 422 and "needs phrases or examples" in reply.text
