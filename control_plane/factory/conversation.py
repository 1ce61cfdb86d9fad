"""Beginning a call with a factory agent, on any channel."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import msgspec

from agent_factory.engine import Engine, Setup
from agent_factory.history import History
from agent_factory.outputs import EndOfReply, HangUp, Output, Say, Transfer
from agent_factory.reply import Outputs
from agent_factory.stages import Progress
from agent_factory.tools import ToolSettings
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition, patched
from control_plane.directives.assignment import undrawn
from control_plane.factory.services import CURSOR, MASKED_HISTORY, CallServices, Standing, state_in_time
from control_plane.factory.talker import NoTalkingModel, Talkers
from control_plane.factory_tools.toolbox import CallContext, Toolbox
from control_plane.log.ref import CallRef
from control_plane.node import Node
from control_plane.proxy.core import Proxy
from control_plane.storage.database import Unavailable
from control_plane.supervision import steps
from reducer.assignment import Assignment
from reducer.events import CallStarted
from reducer.redaction.personal.masks import holds_mask
from reducer.state import CallState

__all__ = [
    "Conversation",
    "EndOfReply",
    "Factory",
    "HangUp",
    "NoTalkingModel",
    "Output",
    "Outputs",
    "Rehearsal",
    "Say",
    "Transfer",
]

Channel = Literal["phone", "widget", "terminal"]
Direction = Literal["inbound", "outbound"]

_VERSION_SECONDS = 1.0


@dataclass(frozen=True)
class Rehearsal:
    """A call that must touch nothing. Its numbers stay out of the log, where an opt-out would list them."""

    toolbox: Callable[[Node, ToolSettings, CallContext], Toolbox]
    is_prompt_bare: bool = False


class Conversation(Engine):
    """`agent` is the version that the call began with."""

    def __init__(self, setup: Setup, services: CallServices, agent: Agent, call: CallRef) -> None:
        super().__init__(setup, services)
        self.agent = agent
        self.call = call
        self._call_services = services

    @property
    def failure(self) -> str | None:
        """Why the talking model gave no reply, if that has happened."""
        return self._call_services.failure


class Factory:
    """`app.state.factory`"""

    def __init__(self, node: Node, proxy: Proxy) -> None:
        self._node = node
        self._talkers = Talkers(proxy, node.settings.talker())

    async def close(self) -> None:
        await self._talkers.close()

    async def begin(
        self,
        agent: Agent,
        provider_call_id: str,
        *,
        channel: Channel,
        direction: Direction = "inbound",
        caller_number: str | None = None,
        agent_number: str | None = None,
        variables: Mapping[str, str] | None = None,
        notice: str | None = None,
        is_recorded: bool = False,
        rehearsal: Rehearsal | None = None,
        is_test: bool = False,
    ) -> Conversation:
        """Begin a call, or take up a live one where its log stands. Raises `NoTalkingModel`.

        `caller_number` is the person's, whoever dialled. `is_recorded` adds the recording notice, and
        `notice` is any further sentence that must be said first. A call that `is_test` counts in no figure
        or trial, and raises `Unavailable` if it cannot be marked so.
        """
        node, call = self._node, agent.call(provider_call_id)
        state = await state_in_time(node, agent, call)
        standing: Standing | None = None if state.ended else state.cursor.get(CURSOR)
        if standing is not None:
            agent = await self.as_of(agent, standing["version"])
        script, settings = agent.definition.conversation, agent.definition.toolbox
        assert script is not None and settings is not None

        context = CallContext(agent, call, channel, *(() if rehearsal else (caller_number, agent_number)))
        toolbox_of = rehearsal.toolbox if rehearsal else Toolbox
        rescuers = agent.definition.rescuers()
        toolbox, rescue = (
            toolbox_of(node, each, context) for each in (settings, ToolSettings(transfers=rescuers))
        )
        services = CallServices(node, agent, call, self._talkers.of(agent), toolbox, rescue)
        facts = {"channel": channel, "direction": direction, "caller_number": caller_number or "unknown"}
        notices = [] if standing else script.notices.sentences(is_recorded=is_recorded)
        history = History.of(state) if standing else History()
        if any(holds_mask(str(message)) for message in history.messages):
            script = script.model_copy(update={"prompt": f"{script.prompt}\n\n{MASKED_HISTORY}"})
        setup = Setup(
            script=script,
            progress=Progress(script, toolbox.specs, standing["stage"] if standing else None),
            began=datetime.now(settings.appointments.zone if settings.appointments else UTC),
            variables={"business": agent.definition.name, **script.variables, **(variables or {}), **facts},
            notices=list(dict.fromkeys([*notices, notice] if notice else notices)),
            can_transfer=bool(rescuers) and channel == "phone",
            history=history,
            is_prompt_bare=rehearsal is not None and rehearsal.is_prompt_bare,
        )
        conversation = Conversation(setup, services, agent, call)
        if is_test:
            await node.log.append(call, lambda change: steps.configure(change, agent, _as_a_test(agent)))
        if standing is None:
            services.log(CallStarted(caller_number=context.caller_number, agent_number=context.agent_number))
            services.log_stage(conversation.stage)
        return conversation

    async def state_of(self, agent: Agent, provider_call_id: str) -> CallState:
        return await state_in_time(self._node, agent, agent.call(provider_call_id))

    async def as_of(self, agent: Agent, version: int) -> Agent:
        """Old secrets are not kept, and today's key goes only to today's upstream."""
        if version == agent.version:
            return agent
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(_VERSION_SECONDS):
                stored = await self._node.agents.definition_at(agent, version)
            if stored is not None:
                secrets = agent.definition.secret_fields() | {"upstream": None}
                then = Definition.model_validate(patched(stored, secrets))
                definition = then.model_copy(update={"upstream": agent.definition.upstream})
                return replace(agent, version=version, definition=definition)
        return agent


def _as_a_test(agent: Agent) -> Assignment:
    dealt = Assignment(arm="observed") if agent.definition.mode == "observe" else undrawn(agent)
    return msgspec.structs.replace(dealt, is_test=True)
