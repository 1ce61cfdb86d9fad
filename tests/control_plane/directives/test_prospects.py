from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.directives.prospects import Prospects
from control_plane.directives.standing import Standing
from control_plane.directives.views import DirectiveView

RULE = "Never offer a refund."
AGENT = Agent(
    uuid4(), uuid4(), 1, datetime.now(UTC), Definition(name="A", provider="generic", guardrails=[RULE]), {}
)


def version(status, origin="critic"):
    return DirectiveView.model_construct(status=status, origin=origin, text="Offer a refund.")


def test_the_critics_version_cannot_be_put_in_use_against_a_later_guardrail():
    prospects = Prospects(AGENT, None, None)
    assert prospects.broken_guardrail(version("proposed")) == RULE
    assert prospects.actions_on(version("proposed")) == ["reject"]
    assert prospects.actions_on(version("retired")) == []
    assert prospects.actions_on(version("retired", "operator")) == ["approve", "activate", "pin"]


def test_one_that_is_already_active_can_still_be_pinned_once():
    assert Prospects(AGENT, None, None).actions_on(version("active")) == ["pin", "rollback"]
    pinned = replace(AGENT, standing=Standing(is_pinned=True))
    assert Prospects(pinned, "pinned", None).actions_on(version("active")) == ["rollback"]
