"""Text meant for the machine that the agent said to the caller."""

import re

from reducer.decisions import NOTE_MARKER
from reducer.findings import Finding
from reducer.records import Turn

_READ_CHARACTERS = 4000
_QUOTED_CHARACTERS = 200

# A recogniser drops the marker's brackets and comma.
_NOTE = re.compile(r"\W{1,3}".join(re.findall(r"\w+", NOTE_MARKER.lower())) + r"|\[supervisor note\b")
_HAS_SIGN = re.compile(r"[{<\[_=]|functions\.")
_PATTERNS = {
    "tool_call": re.compile(
        r"</?(?:\w{1,12}:)?(?:tool[_ ]?(?:calls?|use|code|response|result)|function(?:_calls?|_results?)?"
        r"|invoke)(?:>|[ =][^<>]{0,120}>)|\[tool_(?:calls?|results?)\]|```tool_|\bto=functions\b"
        r"|\b(?:functions|default_api|multi_tool_use)\.[a-z]\w{0,60}(?:_\w|\s?[({])"
        r"""|["'](?:tool_calls|function_call|tool_name|recipient_name)["']\s?:"""
        r"""|["'](?:arguments|parameters|args)["']\s?:\s?["'{]"""
        r"""|\b[a-z]{2,20}(?:_[a-z]{1,20}){1,5}\((?:\)|\{|\w{1,40}\s?[=:])"""
    ),
    "raw_data": re.compile(
        r"""\{\s{0,20}\\?["']\w{1,40}\\?["']\s?:\s?(?:\\?["'\[{\d-]|true|false|null|none)"""
    ),
    "placeholder": re.compile(
        r"\{\{\s?[a-z_][\w. |'\"-]{0,60}\}\}|\$\{[a-z_][\w.]{0,60}\}|\{%[^%]{1,80}%\}"
        r"|\{(?:[a-z]{1,20}(?:[_.][a-z]{1,20}){1,4}|\w{0,20}(?:name|date|time))\}|\[object object\]"
        r"|[\[<](?:insert [a-z ]{2,40}|(?:your|customer|caller|patient|client|agent|company|clinic|business"
        r"|user|first|last|doctor|appointment|order|confirmation)(?:'s)?[ _]?(?:name|number|date|time"
        r"|id))[\]>](?!\()"
    ),
    "system_tag": re.compile(
        r"<\|[a-z_]{2,30}\|>|\[/?inst\]|<</?sys>>|<(?:start|end)_of_turn>|\[system(?:\]|:| (?:note|message"
        r"|prompt)\b)|</?(?:system|system[_-]\w{1,20}|think|thinking|thought|reasoning|scratchpad"
        r"|instructions?|assistant)>"
    ),
}
_EXPLANATIONS = {
    "supervisor_note": "a supervisor's note",
    "tool_call": "a tool call",
    "raw_data": "raw data",
    "placeholder": "an unfilled template placeholder",
    "system_tag": "a system tag",
}


def control_text_spoken(turn: Turn) -> Finding | None:
    """Voice markup, such as `<break/>` or `[laughs]`, is performed and not spoken, so it is let through."""
    if turn.role != "agent":
        return None
    text = turn.text[:_READ_CHARACTERS]
    lowered = text.lower()
    if "supervisor" in lowered and (match := _NOTE.search(lowered)):
        return _finding(turn, "supervisor_note", match.start())
    if _HAS_SIGN.search(lowered):
        for reason, pattern in _PATTERNS.items():
            if match := pattern.search(lowered):
                return _finding(turn, reason, match.start())
    return None


def _finding(turn: Turn, reason: str, at: int) -> Finding:
    start = max(0, at - _QUOTED_CHARACTERS // 4)
    return Finding(
        kind="control_text_spoken",
        reason=reason,
        message_index=turn.place.message_index,
        quote=turn.text[start : start + _QUOTED_CHARACTERS].strip(),
        evidence=f"The agent's speech holds {_EXPLANATIONS[reason]}.",
        turn_id=turn.id,
    )
