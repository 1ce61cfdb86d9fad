"""Read a result that would not decode: prose, a page, or data wrapped in words or cut short."""

import re

from reducer.truth.evidence.decoding import is_html
from reducer.truth.evidence.prose import failure_in, plain, read_prose
from reducer.truth.evidence.verdict import SUCCEEDED, UNKNOWN, Verdict
from reducer.truth.tools import ToolProfile

_HEAD = 400
_HEADING = re.compile(r"<(?:title|h1)[^<>]{0,100}>([^<>]{1,200})", re.IGNORECASE)
_SAYS_FAILED = re.compile(
    r"""["'{(\s](?:(?:ok|success)\\?["']?\s?[:=]\s?false|is_?error\\?["']?\s?[:=]\s?true"""
    r"""|status\\?["']?\s?[:=]\s?\\?["'](?:error|failed)"""
    r"""|error\\?["']?\s?[:=]\s?(?:\{\s?\\?["']|\\?["'](?!none|null)\w))""",
    re.IGNORECASE,
)
_SAYS_SUCCEEDED = re.compile(r"""["'{(\s](?:ok|success)\\?["']?\s?[:=]\s?true""", re.IGNORECASE)
_NESTED = re.compile(r"[\[{]")


def read_text(text: str, profile: ToolProfile) -> Verdict | None:
    if is_html(text):
        heading = _HEADING.search(text, 0, 5000)
        verdict = heading and read_prose(heading[1].strip(), profile)
        return verdict if verdict and verdict.outcome == "failed" else UNKNOWN
    if text[0] == "{" or text[:2] in ("[{", "[["):
        return read_head(text, profile)
    if profile.writes and _SAYS_FAILED.search(f" {text[:_HEAD]}"):
        return failure_in(plain(text))
    return read_prose(text, profile) or (None if profile.writes else SUCCEEDED)


def read_head(text: str, profile: ToolProfile) -> Verdict:
    """Judge data that is too long or too broken to decode by its first top-level fields."""
    nested = _NESTED.search(text, 2, _HEAD)
    head = text[: nested.end() + 3 if nested else _HEAD]
    if text.lstrip().startswith("{") and _SAYS_FAILED.search(head):
        return failure_in(plain(text))
    return SUCCEEDED if not profile.writes or _SAYS_SUCCEEDED.search(head) else UNKNOWN
