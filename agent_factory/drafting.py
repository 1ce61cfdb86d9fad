"""Stages drafted by a model from a description. A draft is text to edit, and is never saved here."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agent_factory.script import Fault, Script, faults_in, faults_of_validation
from agent_factory.tools import ToolSpec
from inference.models import ModelFailure, Models, OnUsage, Role, metered

DRAFTER: Role = "critic"

Shape = TypeVar("Shape", bound=BaseModel)

_TRIES = 3
_SECONDS = 60
_INSTRUCTIONS = """\
You design a phone agent for a business. The user's message is JSON: a description of the agent, and the \
tools that it has. Write the greeting, a prompt that holds for the whole call, and two to six stages.
A call begins in the first stage. Every other stage must be reachable through exits. A stage lists the tools \
that it needs, by their exact names; use no others. search_knowledge, take_message, transfer_call and \
end_call work in every stage, if the agent has them. An exit names the stage that it leads to, and says \
when. If a stage tells the caller that something is done, put the tool that does it in that stage's \
`requires`, and in the `tools` of an earlier stage. The first stage requires nothing.
Use only the facts in the description. The caller is told separately that this is an AI."""


class DraftExit(BaseModel):
    to: str
    when: str


class DraftStage(BaseModel):
    name: str
    goal: str
    prompt: str = ""
    tools: list[str] = []
    requires: list[str] = []
    exits: list[DraftExit] = []


class Draft(BaseModel):
    greeting: str
    prompt: str
    stages: list[DraftStage]


async def draft_script(models: Models, description: str, tools: Mapping[str, ToolSpec]) -> dict[str, Any]:
    """A valid `conversation`. Raises `ModelFailure`."""
    wanted = {"description": description, "tools": {name: spec.description for name, spec in tools.items()}}
    draft = await faultless(models, _INSTRUCTIONS, wanted, Draft, lambda draft: _faults(draft, tools))
    return draft.model_dump(exclude_defaults=True)


async def faultless(
    models: Models,
    instructions: str,
    wanted: Mapping[str, Any],
    shape: type[Shape],
    faults_of: Callable[[Shape], list[Fault]],
    on_usage: OnUsage | None = None,
) -> Shape:
    """The model is shown its faults and tries again. Raises `ModelFailure`."""
    messages = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(wanted, ensure_ascii=False)},
    ]
    for _ in range(_TRIES):
        asking = models.ask(DRAFTER, messages, shape, deadline=_SECONDS, max_tokens=4000)
        answer = await metered(asking, on_usage)
        if not (faults := "; ".join(map(str, faults_of(answer.value)[:10]))):
            return answer.value
        messages += [
            {"role": "assistant", "content": answer.reply},
            {"role": "user", "content": f"Write the whole draft again, without these faults: {faults}"},
        ]
    raise ModelFailure("garbage", f"the draft still had faults after {_TRIES} tries: {faults}")


def _faults(draft: Draft, tools: Mapping[str, ToolSpec]) -> list[Fault]:
    try:
        faults = faults_in(Script.model_validate(draft.model_dump(exclude_defaults=True)), tools)
    except ValidationError as error:
        faults = faults_of_validation(error)
    return faults if draft.stages else [*faults, Fault(("stages",), "there must be at least one")]
