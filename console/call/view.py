"""All that the timeline's tab shows of a stored call, now or at an earlier point of its log."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlencode

from pydantic import Field

from adapters.actions import Wait
from console.call import sigma, wording
from console.call.event_names import name_of
from console.call.heading import Heading
from console.call.history import History
from console.call.recording import Recording, recording_of
from console.call.story import Story, story_of
from console.frame.query import Filters
from control_plane.calls.judgement_view import JudgeFailureView, JudgementView
from control_plane.delivery.native import native_form
from control_plane.directives.assignment import withholding
from control_plane.grading.eligibility import obstacle
from control_plane.grading.standing_grade import Grade, grade_of
from control_plane.ledger.trigger import is_distilling
from control_plane.oracle.routes import MAX_WHISPER_CHARACTERS
from control_plane.oracle.trigger import is_on
from reducer.decisions import Decision
from reducer.events import Event

_A_PERSONS_WHISPER = Decision(source="human", reason="human", subject="human", text="")


class Viewpoint(Filters):
    """`at` is an event of the log to replay to, and `around` the anchor of a row to keep in view."""

    at: Annotated[int, Field(ge=1)] | None = None
    around: Annotated[str, Field(max_length=100)] | None = None


@dataclass(frozen=True)
class CallView:
    """`heading` is always of the call as it is now. `event` is the last that `story` has taken in."""

    heading: Heading
    story: Story
    event: Event
    around: str | None

    longest_whisper = MAX_WHISPER_CHARACTERS

    @property
    def is_replay(self) -> bool:
        return self.story.state.seq < self.heading.state.seq

    @property
    def api(self) -> str | None:
        """The past cannot be acted on."""
        return None if self.is_replay else self.heading.api

    @property
    def stream(self) -> str:
        # A page fetched again may be older than what its stream has sent. A new address starts that anew.
        query = {"since": self.heading.state.seq, "around": self.around or ""}
        return f"{self.heading.path}/live?{urlencode(query)}"

    @property
    def event_name(self) -> str:
        return name_of(self.event)

    @property
    def sigma(self) -> Any:
        return sigma.detail_of(self.story.state)

    @property
    def grade(self) -> Grade | None:
        return grade_of(self.story.state)

    @property
    def judgement(self) -> JudgementView | None:
        return JudgementView.of(self.story.state.judging)

    @property
    def judge_failure(self) -> JudgeFailureView | None:
        return JudgeFailureView.of(self.story.state.judging)

    @property
    def judge_obstacle(self) -> str | None:
        return obstacle(self.heading.agent, self.heading.state)

    @property
    def recording(self) -> Recording | None:
        return recording_of(self.heading.call.id, self.heading.state.recording_url)

    @property
    def whisper_warning(self) -> str | None:
        agent, state = self.heading.agent, self.heading.state
        plan = withholding(agent, state) or native_form(agent, "", _A_PERSONS_WHISPER, state)
        if isinstance(plan, str):
            return f"A whisper will be recorded but not delivered: {wording.cause_in_words(plan)}."
        if isinstance(plan, Wait) and not plan.is_routine:
            return f"A whisper cannot be delivered yet, and may expire: {plan.cause}."
        return None

    @property
    def why_no_belief(self) -> str | None:
        agent = self.heading.agent
        if "oracle" not in agent.model_roles:
            return "No model is set, so the oracle does not read calls. Set SIDECAR_MODEL on the server."
        return None if is_on(agent) else "The oracle is switched off for this agent."

    @property
    def why_no_ledger(self) -> str | None:
        agent = self.heading.agent
        if "distiller" not in agent.model_roles:
            return "No model is set to gather facts from the call. Set SIDECAR_MODEL on the server."
        return None if is_distilling(agent) else "This agent's memory setting keeps no ledger."


async def view_of(heading: Heading, history: History, viewpoint: Viewpoint) -> CallView:
    state = heading.state
    if viewpoint.at is not None and viewpoint.at < state.seq:
        state = await history.state_at(viewpoint.at)
    await history.reach(state.seq)
    story = await asyncio.to_thread(story_of, state, history.margin, viewpoint.around)
    return CallView(heading, story, history.events[state.seq - 1], viewpoint.around)
