"""Turn a result's text into data, within fixed limits."""

import ast
import json
import re
from typing import Any

import msgspec

LONGEST_JSON = 2_000_000
LONGEST_REPR = 20_000
LONGEST_XML = 20_000
_MOST_ENCODINGS = 3
_DEEPEST_REPR = 30

_decode_json = msgspec.json.Decoder().decode
_FENCE = re.compile(r"```\w{0,10}\s")
_XML_LEAF = re.compile(r"<(?:\w{1,30}:)?(\w{1,60})(?:\s[^<>]{0,200})?>([^<>]{1,500})</")
_XML_ATTRIBUTE = re.compile(r'\s(status|success|ok|result|error)="([^"<>]{0,200})"', re.IGNORECASE)
_XML_FAULT = re.compile(r"<(?:\w{1,30}:)?(?:Fault|Error)>\s{0,200}<[^/]", re.IGNORECASE)
_HTML = re.compile(r"<(?:!doctype html|html|head|body|h1|title)\b", re.IGNORECASE)
# One token of a Python repr. Objects such as `Decimal('5')` are not literals, so they are rewritten first.
_REPR_TOKEN = re.compile(
    r"""(?P<text>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
    r"|(?P<moment>datetime\.date(?:time)?\((?P<parts>[\d, ]{8,40})"
    r"(?P<zone>tzinfo=[^()]{0,60}(?:\([^()]{0,60}\))?)?\))|(?:Decimal|UUID"
    r"|ObjectId)\((?P<wrapped>'[^']{0,60}')\)|<[\w.]{1,80}: (?P<member>'[^']{0,60}'|\d{1,9})>"
    r"|(?P<word>[A-Za-z_]\w*+)|(?P<number>-?\d[\d.]*+(?:e[+-]?\d{1,3})?)|(?P<mark>[\[\]{}(),:])|\s++"
)
_CONSTANTS = {
    "None": "None",
    "True": "True",
    "False": "False",
    "null": "None",
    "true": "True",
    "false": "False",
}


def decode(result: Any) -> Any:
    """The data in JSON (even encoded twice), a Python repr or simple XML. Other text comes back stripped."""
    for _ in range(_MOST_ENCODINGS):
        if not isinstance(result, str):
            break
        text = result.strip().removeprefix("\ufeff")
        result = _decode_once(text)
        if result is text:
            break
    return result


def is_html(text: str) -> bool:
    return text.startswith("<") and _HTML.search(text, 0, 300) is not None


def _decode_once(text: str) -> Any:
    if not text or len(text) > LONGEST_JSON:
        return text
    first = text[0]
    if first in '{["':
        try:
            return _decode_json(text)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return _decode_loosely(text)
    if first == "(":
        return _decode_repr(text)
    if first == "<" and not is_html(text):
        return _decode_xml(text)
    if first == "`" and text.endswith("```") and (fence := _FENCE.match(text)):
        return text[fence.end() : -3]
    if len(text) <= 5 and (word := text.lower()) in ("true", "false", "null", "none"):
        return {"true": True, "false": False}.get(word)
    return text


def _decode_loosely(text: str) -> Any:
    """The standard library also takes NaN, lone surrogates, raw line breaks and words after the value."""
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        return _decode_repr(text)
    return value if end == len(text) or isinstance(value, dict) else text


def _decode_repr(text: str) -> Any:
    """Only literals and brackets reach the parser, so no input can make it recurse deeply or warn."""
    if len(text) > LONGEST_REPR:
        return text
    pieces, at, depth, after_value = [], 0, 0, False
    while at < len(text):
        token = _REPR_TOKEN.match(text, at)
        if token is None or (piece := _literal(token)) is None:
            return text
        at = token.end()
        if piece.isspace():
            continue
        closes = piece in (")", "]", "}")
        if after_value and not (closes or piece in (",", ":")):
            return text
        depth += (piece in ("(", "[", "{")) - closes
        if depth > _DEEPEST_REPR:
            return text
        after_value = closes or not token["mark"]
        pieces.append({"(": "[", ")": "]"}.get(piece, piece))
    try:
        return ast.literal_eval("".join(pieces))
    except (ValueError, SyntaxError, TypeError):
        return text


def _literal(token: re.Match[str]) -> str | None:
    if token["word"]:
        return _CONSTANTS.get(token["word"])
    if token["moment"]:
        parts = [int(part) for part in re.findall(r"\d{1,6}", token["parts"])]
        if len(parts) < 3:
            return None
        clock = "T{:02}:{:02}".format(*parts[3:5]) + ("Z" if token["zone"] else "") if len(parts) >= 5 else ""
        return repr("{:04}-{:02}-{:02}".format(*parts[:3]) + clock)
    piece = token["wrapped"] or token["member"] or token[0]
    return re.sub(r"\\(.)", _valid_escape, piece) if "\\" in piece else piece


def _valid_escape(escape: re.Match[str]) -> str:
    return escape[0] if escape[1] in "\\'\"nrtxuU" else escape[1]


def _decode_xml(text: str) -> Any:
    """Leaves by their tag. No XML parser is used, so entities are never expanded."""
    head = text[:LONGEST_XML]
    fields: dict[str, Any] = dict(_XML_ATTRIBUTE.findall(head, 0, 500))
    for tag, value in _XML_LEAF.findall(head):
        if value.strip():
            fields.setdefault(tag, value.strip())
    if _XML_FAULT.search(head):
        return {"error": fields or True}
    return fields or text
