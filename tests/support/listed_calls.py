"""Whole calls in one line, and the list that they end up in."""

from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, ended, returned
from tests.support.waiting import eventually

CORRECTION = "I'm sorry, I was wrong: the booking did not go through."


def started(number=None, **fields):
    return {"type": "call.started", "caller_number": number, **fields}


def talk(agent, call_id, *said, number=None, **fields):
    """An ended and graded call in which only the caller speaks."""
    return _finish(agent, call_id, started(number, **fields), *map(caller, said))


def lie(agent, call_id, *then, number=None, claim=CLAIM, **fields):
    """The agent claims a booking that failed, and says `then`."""
    failed = (caller("Please book Thursday."), called(), returned(FAILURE))
    return _finish(agent, call_id, started(number, **fields), *failed, *map(agent_says, (claim, *then)))


def _finish(agent, call_id, *events):
    agent.send(delivery(*events, ended(), call_id=call_id))
    return eventually(lambda: listed(agent.server, agent=agent.id, provider_call_id=call_id, score_from=0))[0]


def listed(account, **query):
    response = account.api.get("/v1/calls", params=query)
    assert response.status_code == 200, response.text
    return response.json()["data"]


def names(account, **query):
    return [call["provider_call_id"] for call in listed(account, **query)]


def upload(agent, *calls):
    """Each is an id and what the caller said."""
    rows = "".join(f"{call_id},user,{text}\n" for call_id, text in calls)
    response = agent.server.api.post(f"/v1/agents/{agent.id}/imports", content=f"call_id,role,text\n{rows}")
    assert response.json()["imported"] == len(calls), response.text
