"""Calls to look at in the console."""

import html
import re

from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, ended, returned

FALSE_CLAIM = (
    caller("Please book Thursday.", turn_id="ask"),
    called(),
    returned(FAILURE),
    agent_says(CLAIM, turn_id="claim"),
)


def live_call(agent, *events, **fields):
    """The address of its page."""
    agent.send(delivery(*events, **fields))
    return f"/console/calls/{agent.call(fields.get('call_id', 'c1'))['id']}"


def graded_call(agent, *events, **fields):
    path = live_call(agent, *events, ended(), **fields)
    agent.graded(fields.get("call_id", "c1"))
    return path


def chatter(count):
    return [caller(f"Remark number {number}.", turn_id=f"n{number}") for number in range(count)]


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
