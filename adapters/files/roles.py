"""The many names for who is speaking."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from adapters.base import Malformed
from adapters.files.results import shown

Part = Literal["caller", "agent", "tool_call", "tool", "note"]

_SPELLINGS: dict[Part, str] = {
    "caller": "user caller customer human client patient guest callee contact humanmessage usuario cliente",
    "agent": "assistant agent bot ai model gpt chatbot voicebot aiagent aiassistant aimessage agente",
    "tool_call": """
        toolcall toolcalls tooluse toolinvocation toolcallinvocation functioncall customtoolcall mcpcall
    """,
    "tool": """
        tool function toolresult toolresponse tooloutput toolcallresult toolmessage functionresult
        functionresponse functioncalloutput customtoolcalloutput observation
    """,
    "note": """
        system developer systemmessage reasoning note event websearchcall filesearchcall mcplisttools
        mcpapprovalrequest mcpapprovalresponse
    """,
}
_PARTS = {spelling: part for part, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_DECORATION = re.compile(r"[\W_]+")


def plain_name(name: str) -> str:
    """A header, key or role without its letter case, spaces and punctuation."""
    return _plain(name[:64])


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", name)).casefold()


def is_role(name: object) -> bool:
    return isinstance(name, str) and plain_name(name) in _PARTS


def part_of(role: object) -> Part:
    if role is None or role == "":
        raise Malformed("the role is missing")
    if not isinstance(role, str) or (part := _PARTS.get(plain_name(role))) is None:
        raise Malformed(f"unknown role {shown(role)}; use user, assistant, tool or system")
    return part
