from tests.support.calls import FAILURE, SUCCESS, called, delivery


def report(agent, **fields):
    return agent.server.http.post(
        f"{agent.fields['pull_url']}/tool-results", json={"call_id": "c1", **fields}
    )


def test_a_tool_server_reports_a_failure_and_is_handed_the_whisper(server):
    agent = server.agent()
    agent.send(delivery(called("platform-id")))

    reply = report(agent, name="book_appointment", result=FAILURE).json()

    assert "book_appointment tool failed" in reply["note"]
    assert [(tool["id"], tool["outcome"]) for tool in agent.call()["tools"]] == [("platform-id", "failed")]
    assert report(agent, name="book_appointment", result=SUCCESS).json()["whispers"] == []


def test_observe_mode_hands_nothing_over(server):
    agent = server.agent(mode="observe")
    assert report(agent, name="book_appointment", error="timeout").json()["note"] == ""
    assert agent.whispers()[0]["status"] == "withheld"


def test_a_report_must_say_what_happened_and_needs_the_pull_token(server):
    agent = server.agent()
    assert "result" in report(agent, name="book_appointment").json()["detail"]
    assert "name" in report(agent, result=SUCCESS).json()["detail"]
    with_webhook_token = agent.fields["webhook_url"].replace("/hooks/", "/pulls/")
    assert server.http.get(with_webhook_token, params={"call_id": "c1"}).status_code == 401
    assert agent.calls() == []
