"""Raw input where personal details are kept out of storage: its shape, and no words that the log lacks.

Payloads hold details where no pattern can find them: a name in fragments, a list of timed words, a platform's
summary. So a value is kept only where it is known to be harmless.
"""

import re
from functools import cache, lru_cache
from typing import Any

from control_plane.log.masking import Masking
from control_plane.log.scrub import AUDIO, hidden_field, scrub_text
from reducer.redaction.personal import fields
from reducer.state import CallState

WITHHELD = "[withheld]"

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STRUCTURAL = re.compile(
    r"(?:^|[_.-])(?:type|event|role|speaker|source|status|state|kind|object|reason|category|direction|channel|track"
    r"|medium|model|provider|version|language|id|sid|at|time|timestamp|start|end|duration|ms|secs?|seconds"
    r"|index|ordinal|seq|sequence|tokens|confidence|cost)$"
)
# What is inside these is the operator's or the caller's, whatever its keys are.
_THEIRS = re.compile(
    r"arg(?:ument)?s|param(?:eter)?s|result|output$|input$|variable|customer|analysis|extracted|collect|^response_data$"
)
_TIME = re.compile(r"20\d\d-\d\d-\d\dT[\d:.+Z-]{5,24}")
_LONGEST_KEY = 60
_TOKEN = re.compile(r"[\w.:+/-]{1,120}")


class Skeleton:
    def __init__(self, state: CallState, masking: Masking) -> None:
        self._masking = masking
        # A history repeats its roles and types in every item.
        self._masked = cache(masking.text)
        self._said = {turn.text.strip() for turn in state.turns.values() if turn.final}
        self._tools = {run.name for run in state.runs.values()}
        self._own_fields = set(map(fields.plain_key, state.config.redaction.fields))

    def of(self, value: Any, key: str = "", *, is_theirs: bool = False) -> Any:
        if isinstance(value, dict):
            return self._object(value, is_theirs)
        if isinstance(value, list):
            return [self.of(item, key, is_theirs=is_theirs) for item in value]
        if value is None or isinstance(value, bool) or value == "":
            return value
        is_structural = not is_theirs and _is_structural(key[-_LONGEST_KEY:])
        if not isinstance(value, str):
            return value if is_structural else WITHHELD
        if value.strip() in self._said or value in self._tools:
            return value
        if is_structural and _TOKEN.fullmatch(value):
            return value if _TIME.fullmatch(value) else self._masked(value)
        return self._masking.as_logged(value) or (AUDIO if scrub_text(value) == AUDIO else WITHHELD)

    def _object(self, value: dict[str, Any], is_theirs: bool) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for name, item in value.items():
            is_own = bool(self._own_fields) and fields.plain_key(name) in self._own_fields
            is_within = is_theirs or is_own or _holds_theirs(name[-_LONGEST_KEY:])
            shown = name if name.isidentifier() else self._masked(name)
            kept[shown] = hidden_field(name, item) or self.of(item, name, is_theirs=is_within)
        return kept


@lru_cache(maxsize=4096)
def _is_structural(key: str) -> bool:
    return _STRUCTURAL.search(_WORD_START.sub("_", key).lower()) is not None


@lru_cache(maxsize=4096)
def _holds_theirs(key: str) -> bool:
    return fields.kind_of(key) is not None or _THEIRS.search(key.lower()) is not None
