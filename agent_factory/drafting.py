"""Stages drafted by a model from a description. A draft is text to edit, and is never saved here."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from agent_factory.script import Script, faults_in
from agent_factory.tools import ToolSpec
from inference.models import ModelFailure, Models, Role

DRAFTER: Role = "critic"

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
    """A valid `conversation`. The model is shown its faults and tries again. Raises `ModelFailure`."""
    wanted = {"description": description, "tools": {name: spec.description for name, spec in tools.items()}}
    messages = [
        {"role": "system", "content": _INSTRUCTIONS},
        {"role": "user", "content": json.dumps(wanted, ensure_ascii=False)},
    ]
    for _ in range(_TRIES):
        answer = await models.ask(DRAFTER, messages, Draft, deadline=_SECONDS, max_tokens=4000)
        draft = answer.value.model_dump(exclude_defaults=True)
        if not (faults := _faults(draft, tools)):
            return draft
        messages += [
            {"role": "assistant", "content": answer.reply},
            {"role": "user", "content": f"Write the whole draft again, without these faults: {faults}"},
        ]
    raise ModelFailure("garbage", f"the draft still had faults after {_TRIES} tries: {faults}")


def _faults(draft: dict[str, Any], tools: Mapping[str, ToolSpec]) -> str:
    try:
        faults = [(place, cause) for place, cause in faults_in(Script.model_validate(draft), tools)]
    except ValidationError as error:
        faults = [(each["loc"], each["msg"]) for each in error.errors()]
    if not draft["stages"]:
        faults.append((("stages",), "there must be at least one"))
    return "; ".join(f"{'.'.join(map(str, place))}: {cause}" for place, cause in faults[:10])
