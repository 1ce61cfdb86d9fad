"""Raw input, kept so that a parser fix can be checked against it.

Platforms repeat the call's whole history and settings in each message. So a large object is stored once and
then named by its digest, and a list or a long text is stored as what it adds to an earlier one.
"""

import re
from collections.abc import Callable, Mapping, Set
from typing import Any

import msgspec

from adapters.base import Message
from control_plane.log.change import RawInput
from control_plane.log.scrub import AUDIO, hidden_field, scrub_text
from control_plane.storage.vault import Vault
from reducer.redaction import redact_value

_SHARED_FROM_BYTES = 160
_DEEPEST_SHARED = 6
_LONGEST_LINE = 1000

# A message's own keys that begin with `$` are stored with one more, so these cannot be forged.
_PIECE, _EARLIER, _ITEMS, _TEXT = "$piece", "$earlier", "$items", "$text"

_CARD_KEY = re.compile(r"(?i)card|^cc")

_encode = msgspec.json.encode


class Packer:
    """`blunt` is for a call in which a card was read out: its digits may be spread over many fields."""

    def __init__(self, vault: Vault, stored: Set[str], *, blunt: bool) -> None:
        self._vault = vault
        self._stored = stored
        self._blunt = blunt
        self._pieces: dict[str, Any] = {}
        self.held_audio = False

    def pack(self, message: Message, after_seq: int) -> RawInput:
        [body] = self._items([message.body], -1)
        digest = self._vault.digest(_encode(body))
        return RawInput(after_seq, digest, message.channel, message.direction, body, self._pieces)

    def _pack(self, value: Any, depth: int) -> Any:
        """Whatever holds a scalar has cleaned it already, since a key can say what its value is."""
        if isinstance(value, str):
            return self._text(value, depth)
        if not isinstance(value, dict | list):
            return value
        if isinstance(value, dict) and depth < 2:
            return self._fields(value, depth)
        encoded = _encode(value) if depth <= _DEEPEST_SHARED else b""
        if len(encoded) < _SHARED_FROM_BYTES:
            return self._fields(value, depth) if isinstance(value, dict) else self._items(value, depth)
        if isinstance(value, list):
            return self._sequence(value, lambda fresh: self._items(fresh, depth))
        digest = self._vault.digest(encoded)
        if not self._has(digest):
            self._pieces[digest] = self._fields(value, depth)
        return {_PIECE: digest}

    def _fields(self, fields: dict[str, Any], depth: int) -> dict[str, Any]:
        shallow: dict[str, Any] = {}
        nested: dict[int, Any] = {}
        for index, (name, value) in enumerate(fields.items()):
            if self._blunt and name == "words":
                value = None
            elif type(value) is str:
                value = hidden_field(name, value) or scrub_text(value)
                self.held_audio |= value == AUDIO
            elif type(value) in (dict, list):
                if hidden := hidden_field(name, value):
                    value = hidden
                elif not _CARD_KEY.search(name):
                    nested[index], value = value, None
            shallow[name] = value
        packed = {}
        for index, (name, value) in enumerate(redact_value(shallow, blunt=self._blunt).items()):
            value = nested.get(index, value)
            if type(value) in (dict, list) or (type(value) is str and len(value) >= _SHARED_FROM_BYTES):
                value = self._pack(value, depth + 1)
            packed[f"${name}" if name[:1] == "$" else name] = value
        return packed

    def _items(self, items: list[Any], depth: int) -> list[Any]:
        if any(isinstance(item, dict | list) for item in items):
            items = [item if isinstance(item, dict | list) else self._cleaned([item])[0] for item in items]
        else:
            items = self._cleaned(items)
        return [self._pack(item, depth + 1) for item in items]

    def _sequence(self, items: list[Any], pack: Callable[[list[Any]], list[Any]]) -> dict[str, Any]:
        """The last item may still grow, so only those before it are kept for later inputs to build on."""
        hasher = self._vault.hasher()
        digest, earlier, known = "", None, 0
        for count, item in enumerate(items[:-1], start=1):
            hasher.update(_encode(item) + b",")
            if self._has(digest := hasher.hexdigest()):
                earlier, known = digest, count
        fresh = pack(items[known:])
        if len(fresh) > 1:
            self._pieces[digest] = {_EARLIER: earlier, _ITEMS: fresh[:-1]}
            earlier = digest
        return {_EARLIER: earlier, _ITEMS: fresh[-1:]}

    def _text(self, text: str, depth: int) -> Any:
        if len(text) < _SHARED_FROM_BYTES or depth > _DEEPEST_SHARED:
            return text
        lines = [
            line[start : start + _LONGEST_LINE]
            for line in text.splitlines(keepends=True)
            for start in range(0, len(line), _LONGEST_LINE)
        ]
        return text if len(lines) == 1 else {_TEXT: self._sequence(lines, list)}

    def _cleaned(self, scalars: list[Any]) -> list[Any]:
        if self._blunt and len(scalars) > 2 and all(type(each) is int for each in scalars):
            scalars = [" ".join(map(str, scalars))]
        cleaned: list[Any] = redact_value([self._scrubbed(each) for each in scalars], blunt=self._blunt)
        return cleaned

    def _scrubbed(self, value: Any) -> Any:
        return scrub_text(value) if isinstance(value, str) else value

    def _has(self, digest: str) -> bool:
        return digest in self._stored or digest in self._pieces


def unpack(value: Any, pieces: Mapping[str, Any]) -> Any:
    """The input as it came, less what was scrubbed."""
    if isinstance(value, list):
        return [unpack(item, pieces) for item in value]
    if not isinstance(value, dict):
        return value
    if _PIECE in value:
        return unpack(pieces[value[_PIECE]], pieces)
    if _TEXT in value:
        return "".join(unpack(value[_TEXT], pieces))
    if _ITEMS in value:
        parts = [value[_ITEMS]]
        while value[_EARLIER] is not None:
            value = pieces[value[_EARLIER]]
            parts.append(value[_ITEMS])
        return [unpack(item, pieces) for part in reversed(parts) for item in part]
    return {name.removeprefix("$"): unpack(item, pieces) for name, item in value.items()}
