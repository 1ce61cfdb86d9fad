from datetime import UTC, datetime, timedelta

from tests.support.factory import calls, chat, factory_agent
from tests.support.toolbox import SECRET

DAY = (datetime.now(UTC) + timedelta(days=7)).date().isoformat()
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DIARY = {"timezone": "Asia/Kolkata", "hours": dict.fromkeys(DAYS, "09:00-17:00")}


def add(agent, time, api=None, **fields):
    body = {"starts_at": f"{DAY}T{time}", "name": "Ana Ruiz", **fields}
    return (api or agent.server.api).post(f"/v1/agents/{agent.id}/appointments", json=body)


def test_the_operator_adds_lists_cancels_and_erases(server, model):
    agent = factory_agent(server, model, toolbox={"appointments": DIARY})
    url = f"/v1/agents/{agent.id}/appointments"
    late = add(agent, "11:00", phone="+1 415 555 0123", notes="Card 4242 4242 4242 4242").json()
    early = add(agent, "04:00Z").json()
    assert (early["starts_at"], early["ends_at"]) == (f"{DAY}T09:30:00+05:30", f"{DAY}T10:00:00+05:30")
    assert late["phone"] == "+14155550123" and "4242 4242" not in late["notes"]
    assert [add(agent, time).status_code for time in ("11:15", "08:00", "25:00")] == [409, 422, 422]

    def listed(**params):
        return server.api.get(url, params=params).json()

    first = listed(limit=1)
    assert first["data"] + listed(cursor=first["next_cursor"])["data"] == [early, late]
    assert (listed(since=f"{DAY}T10:00")["data"], listed(until=f"{DAY}T10:00")["data"]) == ([late], [early])
    assert listed(since="0001-01-01", until="9999-12-31T23:59:59-12:00")["data"] == [early, late]

    assert server.api.post(f"{url}/{late['id']}/cancel").json()["status"] == "cancelled"
    assert listed(status="booked")["data"] == [early]
    assert add(agent, "11:15").status_code == 201
    assert [server.api.delete(f"{url}/{late['id']}").status_code for _ in range(2)] == [204, 404]
    assert "toolbox.appointments" in add(server.agent(), "10:00").json()["detail"]


def test_a_conversation_books_and_leaves_a_message_that_no_other_account_sees(server, model):
    toolbox = {"appointments": DIARY | {"book": "reception"}}
    agent = factory_agent(server, model, toolbox=toolbox)
    model.script(
        calls("book_appointment", date=DAY, time="10:00 AM", name="Ana Ruiz"),
        calls("take_message", message="Please ring me."),
        "You're booked for 10 AM.",
    )
    with chat(agent) as line:
        assert line.say("Book me at ten, and ask them to ring me.") == "You're booked for 10 AM."
    assert agent.graded()["findings"] == []
    (made,) = server.api.get(f"/v1/agents/{agent.id}/appointments").json()["data"]
    assert made["booked_in_call"] == agent.call()["id"]
    assert len(server.api.get("/v1/messages", params={"agent": agent.id}).json()["data"]) == 1

    other = server.client(server.run("keys", "create", "--account", "rival clinic").stdout.strip())
    assert other.get("/v1/messages").json()["data"] == []
    assert other.get(f"/v1/agents/{agent.id}/appointments").status_code == 404
    theirs = other.post(
        "/v1/agents", json={"name": "Rival", "provider": "factory", "toolbox": toolbox}
    ).json()
    url = f"/v1/agents/{theirs['id']}/appointments"
    assert other.get(url).json()["data"] == []
    assert other.post(f"{url}/{made['id']}/cancel").status_code == 404
    assert other.delete(f"{url}/{made['id']}").status_code == 404


def test_the_signing_secret_is_needed_kept_and_never_shown(server, model, operator):
    toolbox = {"http": [{"name": "get_stock", "description": "Stock.", "url": operator.url}]}
    refused = server.api.post("/v1/agents", json={"name": "Shop", "provider": "factory", "toolbox": toolbox})
    assert "toolbox.signing_secret" in refused.json()["detail"]
    agent = factory_agent(server, model, toolbox=toolbox | {"signing_secret": SECRET})
    changed = server.api.patch(f"/v1/agents/{agent.id}", json={"toolbox": {"end_call": False}})
    model.script(calls("get_stock"), "Let me see.")
    with chat(agent) as line:
        line.say("Any left?")
    assert "webhook-signature" in operator.requests[0].headers
    assert SECRET[6:] not in str(agent.fields) + changed.text + server.stored_text()


def test_a_deleted_agents_book_takes_no_more_but_can_be_read_and_erased(server, model):
    agent = factory_agent(server, model, toolbox={"appointments": DIARY})
    url = f"/v1/agents/{agent.id}/appointments"
    made = add(agent, "11:00").json()
    server.api.delete(f"/v1/agents/{agent.id}").raise_for_status()

    assert add(agent, "12:00").status_code == 404
    assert server.api.get(url).json()["data"] == [made]
    assert server.api.post(f"{url}/{made['id']}/cancel").json()["status"] == "cancelled"
    assert server.api.delete(f"{url}/{made['id']}").status_code == 204
    assert server.api.get(url).json()["data"] == []
