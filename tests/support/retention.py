"""Calls that have been stored for some time."""

from tests.support.calls import CLAIM, agent_says, delivery, ended, failed_booking


def stored_for(days, agent, name, *, is_live=False):
    """A call with a false claim. Only its row is aged, which is all that retention reads."""
    agent.send(failed_booking(call_id=name), delivery(agent_says(CLAIM), call_id=name))
    if not is_live:
        agent.send(delivery(ended(), call_id=name))
    call_id = (agent.call(name) if is_live else agent.graded(name))["id"]
    agent.server.sql(
        "UPDATE calls SET created_at = now() - %s * interval '1 day' WHERE id = %s", days, call_id
    )
    return call_id


def kept(agent):
    return {call["provider_call_id"] for call in agent.calls()}
