"""What an adapter says of its platform, in the shape that pages show."""

import json
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import inspect

from adapters.base import Adapter
from adapters.capabilities import Cell
from adapters.guide import Setting

# Each feature's name on a card, if it is shown there, and what it means for the operator.
_FEATURES = {
    "speech": (None, "We follow what is said, live"),
    "whisper": ("Whispers", "We can whisper to the agent in a call"),
    "tool_results": ("Tool results", "We see what its tools return"),
    "interruptions": ("Interruptions", "We see when the caller cuts in"),
    "confirmation": (None, "We learn that a whisper arrived"),
    "preamble": (None, "We can brief the agent as a call starts"),
    "signature": (None, "Its requests can be signed"),
    "post_call_record": ("Past calls", "Finished calls can be loaded"),
}


@dataclass(frozen=True)
class Ability:
    short: str | None
    meaning: str
    cell: Cell


@dataclass(frozen=True)
class OptionField:
    """`choices` are labels by their values in JSON, and empty for an option that is typed."""

    setting: Setting
    default: Any
    choices: dict[str, str]
    is_number: bool


def abilities_of(adapter: Adapter[Any]) -> list[Ability]:
    features = adapter.capabilities.features
    return [Ability(*words, getattr(features, name)) for name, words in _FEATURES.items()]


def option_fields(adapter: Adapter[Any]) -> list[OptionField]:
    declared = {field.name: field for field in msgspec.structs.fields(adapter.options_type)}
    fields = []
    for setting in adapter.guide.options:
        kind = inspect.type_info(declared[setting.name].type)
        if isinstance(kind, inspect.UnionType):
            kind = next(each for each in kind.types if not isinstance(each, inspect.NoneType))
        choices = {"true": "Yes", "false": "No"} if isinstance(kind, inspect.BoolType) else {}
        if isinstance(kind, inspect.LiteralType):
            choices = {json.dumps(each): str(each) for each in kind.values}
        is_number = isinstance(kind, inspect.IntType)
        fields.append(OptionField(setting, declared[setting.name].default, choices, is_number))
    return fields
