"""A finding's id, and which findings a person has dismissed.

An id names the kind of finding and where it lies: a turn and an action, or else a tool run. It leaves out the
reason, the words and the evidence, which a late event may change.
"""

import re
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from reducer.findings import Finding
from reducer.records import Turn
from reducer.state import CallState
from reducer.timeline import live_copies

_WORD = re.compile(r"\w+")


def with_dismissals(
    state: CallState, findings: Sequence[Finding], *, only_recent: bool = False
) -> tuple[Finding, ...]:
    """With `only_recent` it reads no more of the call than live judgement does."""
    if not state.dismissals:
        return tuple(findings)
    named = zip(findings, finding_ids(state, findings, only_recent=only_recent), strict=True)
    return tuple(replace(finding, dismissed=name in state.dismissals) for finding, name in named)


def finding_ids(state: CallState, findings: Sequence[Finding], *, only_recent: bool = False) -> list[str]:
    """Distinct, in the findings' order. A finding keeps the id under which it was dismissed."""
    copies = live_copies(state, only_recent=only_recent) if findings else {}
    alike = Counter(map(_subject, findings))
    ids: dict[str, None] = {}
    for finding in findings:
        turns = _turns_of(finding, state, copies)
        by_run = [_digest(finding.kind, turn, finding.action, finding.tool_call_id) for turn in turns]
        by_turn = [_digest(finding.kind, turn, finding.action) for turn in turns if turn is not None]
        # The run is named only where it must be, since a claim may be heard before its run is.
        possible = by_run + by_turn if alike[_subject(finding)] > 1 else by_turn + by_run
        free = [name for name in possible if name not in ids] or [_digest(possible[0], len(ids))]
        ids[next((name for name in free if name in state.dismissals), free[0])] = None
    return list(ids)


def _subject(finding: Finding) -> tuple[str, str | None, str | None]:
    return finding.kind, finding.turn_id, finding.action


def _turns_of(finding: Finding, state: CallState, copies: dict[str, list[Turn]]) -> list[str | None]:
    """The platform's record replaces turns that were heard live. The one that first held the quote leads."""
    turn = state.turns.get(finding.turn_id or "")
    if turn is None or turn.id not in copies:
        return [finding.turn_id]
    quoted = _words(finding.quote)
    heard = sorted(copies[turn.id], key=lambda copy: -len(quoted & _words(copy.text)))
    earlier = [copy.id for copy in heard if copy.place.arrival < turn.place.arrival]
    return [*earlier, turn.id, *(copy.id for copy in heard if copy.id not in earlier)]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _digest(*parts: str | int | None) -> str:
    return "f" + blake2b(msgspec.json.encode(parts), digest_size=6).hexdigest()
