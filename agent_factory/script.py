"""The conversation's part of an agent's definition, and the faults that it can have."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError

from agent_factory.fields import Sentence, Strict

GO_TO_STAGE = "go_to_stage"
AI_NOTICE = "You're speaking with an AI assistant."
RECORDING_NOTICE = "This call is being recorded."

_USEFUL_ANYWHERE = ("search_knowledge", "take_message", "transfer_call", "end_call")


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Identifier = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]
Prompt = Annotated[str, StringConstraints(strip_whitespace=True, max_length=50_000)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
ToolNames = Annotated[list[Identifier], Field(max_length=64), BeforeValidator(listed)]
Variables = Annotated[dict[Identifier, Words], Field(max_length=100)]
# Read in this order, so that "off" is a switch and not the words to say.
Notice = Annotated[bool | Sentence, Field(union_mode="left_to_right")]


class Exit(Strict):
    """The model judges `when`. Without one, the exit is taken as soon as what it requires is verified."""

    to: Identifier
    when: Sentence | None = None
    requires: ToolNames = []


class Stage(Strict):
    """It cannot be entered unless the latest run of each tool in `requires` has succeeded."""

    name: Identifier
    goal: Sentence
    prompt: Prompt = ""
    tools: ToolNames = []
    requires: ToolNames = []
    exits: list[Exit] = Field(default=[], max_length=20)


class Notices(Strict):
    """Each is on, off, or the operator's own words."""

    ai: Notice = True
    recording: Notice = True

    def sentences(self, *, is_recorded: bool) -> list[str]:
        chosen = ((self.ai, AI_NOTICE), (is_recorded and self.recording, RECORDING_NOTICE))
        return [words if isinstance(words, str) else usual for words, usual in chosen if words]


class Lines(Strict):
    """What is said without the model."""

    wait: Sentence = "One moment, please."
    still_there: Sentence = "Are you still there?"
    goodbye: Sentence = "Goodbye."
    transfer: Sentence = "Please hold while I try to reach someone for you."
    resumed: Sentence = "Sorry about the interruption. Please go on."
    apology: Sentence = "I'm sorry, I'm having a technical problem."
    leave_message: Sentence = "Please leave a message with your name and number."
    message_saved: Sentence = "Thank you, I've taken your message."
    message_lost: Sentence = "I'm sorry, I couldn't save your message. Please try again later."


class Script(Strict):
    """A call begins in the first stage. `tools` are offered in every stage."""

    prompt: Prompt = "Help the caller. If you cannot, offer to take a message."
    greeting: Words = "Hello, how can I help you?"
    notices: Notices = Notices()
    variables: Variables = {}
    tools: ToolNames | None = None
    stages: list[Stage] = Field(default=[], max_length=50)
    lines: Lines = Lines()
    model_timeout_seconds: float = Field(default=10, ge=0.5, le=120)

    def shared_tools(self, enabled: Collection[str]) -> list[str]:
        if self.tools is not None:
            return self.tools
        return [name for name in enabled if name in _USEFUL_ANYWHERE or not self.stages]


class Fault(NamedTuple):
    place: tuple[str | int, ...]
    cause: str

    def __str__(self) -> str:
        return ": ".join(filter(None, [".".join(map(str, self.place)), self.cause]))

    def within(self, *place: str | int) -> "Fault":
        return Fault((*place, *self.place), self.cause)


def faults_of_validation(error: ValidationError) -> list[Fault]:
    return [Fault(each["loc"], each["msg"].removeprefix("Value error, ")) for each in error.errors()]


def faults_in(script: Script, enabled: Collection[str]) -> list[Fault]:
    """`enabled` are the tools that the agent has. Ways between stages are traced once the names are right."""
    return [*_unknown_tools(script, enabled), *_wrong_stages(script)] or [*_dead_ends(script, enabled)]


def _unknown_tools(script: Script, enabled: Collection[str]) -> Iterator[Fault]:
    lists: dict[tuple[str | int, ...], list[str]] = {("tools",): script.tools or []}
    for at, stage in enumerate(script.stages):
        lists["stages", at, "tools"] = stage.tools
        lists["stages", at, "requires"] = stage.requires
        for number, way in enumerate(stage.exits):
            lists["stages", at, "exits", number, "requires"] = way.requires
    known = ", ".join(enabled) or "none"
    for place, names in lists.items():
        for index, name in enumerate(names):
            if name not in enabled:
                yield Fault((*place, index), f"unknown tool {name!r}; the toolbox turns on: {known}")


def _wrong_stages(script: Script) -> Iterator[Fault]:
    stages = {stage.name: stage for stage in reversed(script.stages)}
    for at, stage in enumerate(script.stages):
        if stages[stage.name] is not stage:
            yield Fault(("stages", at, "name"), f"the name {stage.name!r} is used twice")
        if at == 0 and stage.requires:
            yield Fault(
                ("stages", at, "requires"), "a call begins in the first stage, before any tool has run"
            )
        for number, way in enumerate(stage.exits):
            place = ("stages", at, "exits", number)
            if way.to not in stages:
                yield Fault((*place, "to"), f"there is no stage named {way.to!r}")
            elif not (way.when or needs_of(way, stages)):
                yield Fault(place, "needs `when`, `requires` or both")


def _dead_ends(script: Script, enabled: Collection[str]) -> Iterator[Fault]:
    if not script.stages:
        return
    stages, shared = {stage.name: stage for stage in script.stages}, script.shared_tools(enabled)
    first = script.stages[0]
    # For each stage that can be reached, the tools that may have run by the time that it is left.
    may_have_run = {first.name: {*shared, *first.tools}}
    waiting = {first.name}
    while waiting:
        here = waiting.pop()
        for way in stages[here].exits:
            after = may_have_run[here].union(stages[way.to].tools)
            is_news = way.to not in may_have_run or not after <= may_have_run[way.to]
            if is_news and may_have_run[here].issuperset(needs_of(way, stages)):
                may_have_run.setdefault(way.to, set()).update(after)
                waiting.add(way.to)
    for at, stage in enumerate(script.stages):
        if stage.name not in may_have_run:
            cause = f"stage {stage.name!r} is unreachable: no exit that can be taken leads to it"
            yield Fault(("stages", at), cause)
            continue
        for number, way in enumerate(stage.exits):
            place, needs = ("stages", at, "exits", number), needs_of(way, stages)
            if missing := [name for name in needs if name not in may_have_run[stage.name]]:
                yield Fault(place, f"can never be taken: no stage up to here offers {missing[0]}")
            elif way.when is None and {*shared, *stage.tools}.isdisjoint(needs):
                yield Fault(place, "needs `when`, since this stage offers none of the tools that it requires")


def needs_of(way: Exit, stages: Mapping[str, Stage]) -> list[str]:
    return list(dict.fromkeys([*way.requires, *stages[way.to].requires]))
