"""What a tool answers in a test call, in place of running."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from agent_factory.fields import Sentence, Strict
from agent_factory.script import Identifier
from agent_factory.simulation.matching import as_text, holds
from agent_factory.tools import Effect, HangUp, ToolResult, Transfer
from agent_factory.tools.results import failed, may_have_happened, timed_out

LONGEST_RESULT = 32_000
MOST_STUBS_OF_A_TOOL = 50

_ARGUMENT = re.compile(r"\{\{ ?([^{} ]{1,64}) ?\}\}")
_ENDINGS = {"end_call": "hang_up", "transfer_call": "transfer"}


class Stub(Strict):
    """`status` is the transport's word on a `result`. `ends` says that its success ends the call."""

    when: dict[str, JsonValue] = {}
    result: JsonValue = None
    status: Literal["ok", "error", "pending"] = "ok"
    error: Sentence | None = None
    timeout: bool = False
    ends: Literal["hang_up", "transfer"] | None = None

    @model_validator(mode="after")
    def _one_answer(self) -> Self:
        has_result = "result" in self.model_fields_set
        if has_result + (self.error is not None) + self.timeout != 1:
            raise ValueError("a stub needs exactly one of `result`, `error` and `timeout: true`")
        if not has_result and self.model_fields_set & {"status", "ends"}:
            raise ValueError("`status` and `ends` go only with `result`")
        if len(json.dumps(self.result, ensure_ascii=False)) > LONGEST_RESULT:
            raise ValueError(f"a result may have at most {LONGEST_RESULT:,} characters")
        return self

    def answer(self, tool: str, arguments: Mapping[str, Any], *, writes: bool) -> ToolResult:
        if self.error is not None:
            return failed(self.error)
        if self.timeout:
            return (may_have_happened if writes else timed_out)("no answer in time")
        return ToolResult(_filled(self.result, arguments), self.status, self._effect(tool))

    def _effect(self, tool: str) -> Effect | None:
        has_failed = self.status != "ok" or holds(self.result, {"success": False})
        if has_failed or (ending := self.ends or _ENDINGS.get(tool)) is None:
            return None
        return HangUp() if ending == "hang_up" else Transfer("stub", tool)


def _in_a_list(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


Stubs = Annotated[
    dict[
        Identifier,
        Annotated[
            list[Stub], Field(min_length=1, max_length=MOST_STUBS_OF_A_TOOL), BeforeValidator(_in_a_list)
        ],
    ],
    Field(max_length=100),
]


class Understudy:
    """One call's stubs. Those of a tool with the same `when` answer in order, and the last one repeats."""

    def __init__(self, stubs: Mapping[str, list[Stub]]) -> None:
        self._stubs = stubs
        self._used: Counter[tuple[str, str]] = Counter()

    def stub_for(self, tool: str, arguments: Mapping[str, Any]) -> Stub | None:
        fitting = [stub for stub in self._stubs.get(tool, ()) if holds(arguments, stub.when)]
        if not fitting:
            return None
        when = next((stub.when for stub in fitting if stub.when), {})
        sequence, key = [stub for stub in fitting if stub.when == when], (tool, as_text(when))
        self._used[key] += 1
        return sequence[min(self._used[key], len(sequence)) - 1]


def _filled(result: Any, arguments: Mapping[str, Any]) -> Any:
    """`{{time}}` stands for that argument, so a stub can confirm whatever the model asked for."""
    if isinstance(result, dict):
        return {name: _filled(each, arguments) for name, each in result.items()}
    if isinstance(result, list):
        return [_filled(each, arguments) for each in result]
    if not isinstance(result, str):
        return result
    if whole := _ARGUMENT.fullmatch(result):
        return arguments.get(whole[1], result)
    # Each use may add a whole argument.
    return _ARGUMENT.sub(lambda found: as_text(arguments.get(found[1], found[0])), result, count=20)
