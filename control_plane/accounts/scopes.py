"""What a key may do. Each scope may do all that those before it may."""

from typing import Literal, get_args

KeyScope = Literal["read-only", "reviewer", "write", "admin"]

SCOPES: tuple[KeyScope, ...] = get_args(KeyScope)

POWERS: dict[KeyScope, str] = {
    "read-only": "reads calls, scores and settings",
    "reviewer": "reads, and also labels calls, dismisses findings and marks call-backs",
    "write": "does all but manage keys, set retention, erase, export the account or read the audit record",
    "admin": "does everything",
}


def covers(held: KeyScope, needed: KeyScope) -> bool:
    return SCOPES.index(held) >= SCOPES.index(needed)


def shortfall(held: KeyScope, needed: KeyScope) -> str:
    *others, last = SCOPES[SCOPES.index(needed) :]
    enough = f"{', '.join(others)} or {last}" if others else last
    return f"this needs a key with the scope {enough}, and yours is {held}"
