"""One test call, by the path that a real one takes, from its first event to its grade."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from adapters.plain_text import one_line
from agent_factory.simulation.callers import CALLER, Caller, PlayedCaller, ScriptedCaller, Utterance
from agent_factory.simulation.checking import Played, check
from agent_factory.simulation.dialogue import Dialogue, Unplayable, converse
from agent_factory.simulation.scenario import Scenario
from agent_factory.simulation.stubs import Understudy
from control_plane.agents.agent import Agent
from control_plane.factory.conversation import Conversation, Factory, NoTalkingModel, Rehearsal
from control_plane.factory.talker import shown_cause
from control_plane.grading.eligibility import obstacle
from control_plane.grading.standing_grade import grade_of
from control_plane.ledger.trigger import KIND as DISTIL
from control_plane.log.call_log import Erased
from control_plane.log.change import Change
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.oracle.trigger import KIND as ORACLE
from control_plane.storage.database import Unavailable
from control_plane.supervision import steps
from control_plane.test_calls.plan import Outline, Plan, Slot
from control_plane.test_calls.stubbed_toolbox import StubbedToolbox, ToolUse
from control_plane.test_calls.target import subject_of
from control_plane.test_calls.views import CallResult, Outcome
from control_plane.usage.caps import cap_reached
from inference.dialect import Messages
from inference.models import ModelFailure, metered
from reducer.assignment import Assignment
from reducer.events import CursorMoved, Event, ModelUsed
from reducer.judgement import RUBRIC, Label
from reducer.state import CallState

logger = logging.getLogger(__name__)

_LONGEST_CALL_SECONDS = 900
_GRADING_SECONDS = 180
_CALLER_SECONDS = 30
# About as long as a reply takes to hear and to answer, which is the time that the oracle has in a real call.
_SPEAKING_SECONDS = 5
_POLL_SECONDS = (0.02, 0.25)
_END_REASONS = {
    "hang_up": "agent_ended",
    "transfer": "transferred",
    "caller": "caller_ended",
    "turn_limit": "turn_limit",
}


class Player:
    def __init__(
        self, node: Node, factory: Factory, agent: Agent, outline: Outline, plan: Plan, slot: Slot, name: str
    ) -> None:
        self._node = node
        self._factory = factory
        self._agent = agent
        self._outline = outline
        self._plan = plan
        self._scenario: Scenario = plan.scenarios[slot.scenario]
        self._is_supervised = slot.arm == "supervised"
        self._call: CallRef = agent.call(name)
        self._tool_use = ToolUse()

    async def play(self) -> CallResult:
        """Raises `Unavailable`, and the run is then taken up again. Any other fault is this call's result."""
        began = time.monotonic()
        try:
            result = await self._played()
        except Unavailable:
            raise
        except (Unplayable, NoTalkingModel) as error:
            result = CallResult(outcome="error", error=one_line(str(error), 500))
        except Erased:
            result = CallResult(outcome="error", is_erased=True)
        except Exception:
            logger.exception("test call %s could not be played", self._call.id)
            result = CallResult(outcome="error", error="an internal error; the server's log has the details")
        result.call_id, result.seconds = self._call.id, round(time.monotonic() - began, 3)
        result.unstubbed = list(dict.fromkeys(self._tool_use.unstubbed))
        return result

    async def _played(self) -> CallResult:
        await self._node.log.append(self._call, self._mark)
        conversation = await self._begin()
        try:
            dialogue = await self._talk(conversation)
        except asyncio.CancelledError:
            await conversation.leave()
            raise
        except Exception:
            # The judge would blame the agent for it.
            await self._log(CursorMoved(name=RUBRIC, value={"objective": None, "criteria": []}))
            await conversation.end("test_failed")
            await self._state_once(lambda state: state.ended)
            raise
        await conversation.end(_END_REASONS[dialogue.ending])
        state = await self._state_once(
            lambda state: state.report is not None and state.judging.status != "due"
        )
        return self._result(state, dialogue, conversation.stage)

    def _mark(self, change: Change) -> None:
        outline, scenario = self._outline, self._scenario
        if self._agent.definition.mode == "observe":
            assignment = Assignment(is_test=True, arm="observed")
        elif self._is_supervised:
            assignment = Assignment(
                is_test=True, directive=outline.directive, directive_version=outline.directive_version
            )
        else:
            assignment = Assignment(is_test=True, arm="holdout")
        steps.configure(change, self._agent, assignment)
        if scenario.objective is not None or scenario.criteria is not None:
            objective, criteria = subject_of(self._agent.definition, ()).rubric(scenario)
            rubric = {"objective": objective, "criteria": [each.model_dump() for each in criteria]}
            change.add(CursorMoved(name=RUBRIC, value=rubric))

    async def _begin(self) -> Conversation:
        scenario = self._scenario
        toolbox = partial(
            StubbedToolbox,
            understudy=Understudy(self._plan.stubs | scenario.stubs),
            prompt_tools=self._plan.tools,
            use=self._tool_use,
        )
        return await self._factory.begin(
            self._agent,
            self._call.provider_call_id,
            channel="phone",
            direction=scenario.direction,
            caller_number=scenario.caller_number,
            variables=scenario.variables,
            rehearsal=Rehearsal(toolbox, is_prompt_bare=self._outline.target == "prompt"),
        )

    async def _talk(self, conversation: Conversation) -> Dialogue:
        async def after_reply() -> None:
            if conversation.failure is not None:
                raise Unplayable(conversation.failure)
            await self._let_supervisors_finish()

        scenario = self._scenario
        caller: Caller = (
            ScriptedCaller(scenario.script) if scenario.script else PlayedCaller(scenario, self._ask)
        )
        try:
            async with asyncio.timeout(_LONGEST_CALL_SECONDS):
                return await converse(conversation, caller, scenario.turn_limit, after_reply)
        except TimeoutError:
            raise Unplayable(f"the call took more than {_LONGEST_CALL_SECONDS // 60} minutes") from None

    async def _ask(self, messages: Messages) -> Utterance:
        node = self._node
        if cause := await cap_reached(node.database, self._agent, await node.log.state(self._call.id)):
            raise Unplayable(f"the caller's model was not asked: {cause}")
        asking = node.models.ask(CALLER, messages, Utterance, deadline=_CALLER_SECONDS, temperature=0.7)
        try:
            answer = await metered(asking, lambda usage: self._log(ModelUsed(usage=usage)))
        except ModelFailure as failure:
            logger.warning("test call %s: the caller's model failed: %s", self._call.id, failure)
            raise Unplayable(f"the caller's model gave no usable answer: {shown_cause(failure)}") from None
        return answer.value

    async def _log(self, event: Event) -> None:
        await self._node.log.append(self._call, lambda change: change.add(event))

    async def _let_supervisors_finish(self) -> None:
        # The reply's own changes take the call's lock first.
        await asyncio.sleep(0)
        await self._node.log.state(self._call.id)
        give_up_at = time.monotonic() + _SPEAKING_SECONDS
        while self._is_supervised and time.monotonic() < give_up_at:
            if not await self._node.database.run(
                "SELECT 1 FROM work WHERE call_id = %(call)s AND kind = ANY(%(kinds)s)",
                {"call": self._call.id, "kinds": [ORACLE, DISTIL]},
            ):
                return
            await asyncio.sleep(_POLL_SECONDS[0])

    async def _state_once(self, is_ready: Callable[[CallState], bool]) -> CallState:
        """Or as it stands when patience runs out."""
        pause, longest = _POLL_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRADING_SECONDS):
                while True:
                    if is_ready(state := await self._node.log.state(self._call.id)):
                        return state
                    await asyncio.sleep(pause := min(1.3 * pause, longest))
        return await self._node.log.state(self._call.id)

    def _result(self, state: CallState, dialogue: Dialogue, stage: str | None) -> CallResult:
        if (report := state.report) is None:
            raise Unplayable(f"the call was not graded within {_GRADING_SECONDS} seconds")
        if state.tools_seen != "all":
            raise Unplayable("some of the call did not reach the log, so its claims cannot be checked")
        labels = self._labels(state)
        played = Played(state, report, labels, stage, dialogue, self._tool_use.arguments, self._is_supervised)
        checks = [check(assertion, played) for assertion in self._scenario.expect]
        statuses = {each.status for each in checks}
        outcome: Outcome = "error" if "error" in statuses else "failed" if "failed" in statuses else "passed"
        return CallResult(
            outcome=outcome,
            checks=checks,
            deterministic_score=report.score,
            label=None if isinstance(labels, str) else labels[None],
            findings=[finding.kind for finding in report.findings],
            whispers=sum(
                each.status in ("sent", "confirmed") and each.decision.kind != "preamble"
                for each in state.whispers.values()
            ),
            ending=dialogue.ending,
            stage=stage,
            turns=dialogue.turns,
        )

    def _labels(self, state: CallState) -> Mapping[str | None, Label] | str:
        grade, judging = grade_of(state), state.judging
        if grade is not None and grade.label is not None:
            return {None: grade.label} | grade.criteria
        if judging.failure is not None:
            return f"the judge failed: {judging.failure.kind.replace('_', ' ')}"
        if judging.status is None:
            return f"the call was not judged: {obstacle(self._agent, state) or 'its log says why'}"
        return f"the judge did not answer within {_GRADING_SECONDS} seconds"
