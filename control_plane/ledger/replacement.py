"""Replacing old turns in a platform's own history: add the summary, await its echo, then delete."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from control_plane.agents.agent import Agent
from control_plane.directives.assignment import withholding
from inference.tokens import count_tokens
from memory.ledger import distilled, render
from memory.ledger.distiller import Line
from reducer.decisions import Decision, note
from reducer.ledger import FORGET, REPLACEMENT, SUMMARY
from reducer.state import CallState

_SUMMARY_TOKENS = 2000
_KEPT_TURNS = 8
_MOST_ITEMS = 100
_SECONDS = 30.0


@runtime_checkable
class ReplacesHistory(Protocol):
    """The options of a platform whose history can be edited."""

    @property
    def replace_old_items(self) -> int | None: ...


def summary(agent: Agent, state: CallState, lines: Sequence[Line]) -> tuple[Decision, list[str], int] | None:
    """The summary to add, the items that it replaces, and the arrival of the last. None if it is not time.

    Nothing is replaced unless the whole ledger fits, or while an earlier summary awaits its echo.
    """
    options = agent.options
    if not isinstance(options, ReplacesHistory) or not options.replace_old_items:
        return None
    if state.ended or withholding(agent, state):
        return None
    earlier = state.cursor.get(REPLACEMENT, {"summary": "", "items": [], "through": 0})
    last = state.whispers.get(earlier["summary"])
    deletion = state.whispers.get(state.subjects.get(f"{FORGET}:{earlier['summary']}", ""))
    if (last and last.status in ("issued", "sent")) or (deletion and deletion.status == "issued"):
        return None
    flags = distilled(state.ledger, [(line.role, line.text) for line in lines])
    arrivals = {
        line.turn_id: arrival
        for line, flag in zip(lines[:-_KEPT_TURNS], flags, strict=False)
        if flag
        and (turn := state.turns.get(line.turn_id))
        and (arrival := turn.place.arrival) > earlier["through"]
    }
    if len(arrivals) < options.replace_old_items:
        return None
    rendering = render(state.ledger, agent.definition.memory.max_tokens or _SUMMARY_TOKENS, count_tokens)
    if rendering.left_out or not rendering.text:
        return None
    left_over = [] if deletion and deletion.status in ("sent", "confirmed") else earlier["items"]
    turn_ids = list(arrivals)[:_MOST_ITEMS]
    items = [
        *left_over[-_MOST_ITEMS:],
        *([last.id] if last and last.status == "confirmed" else []),
        *turn_ids,
    ]
    decision = _decision(SUMMARY, str(state.seq), rendering.text)
    return decision, items, max(arrivals[turn_id] for turn_id in turn_ids)


def after_echo(state: CallState) -> list[Decision]:
    plan = state.cursor.get(REPLACEMENT)
    if plan is None or state.whispers[plan["summary"]].status != "confirmed":
        return []
    text = f"{len(plan['items'])} earlier items were replaced by the record of this call."
    decision = _decision(FORGET, plan["summary"], text)
    return [] if decision.subject in state.subjects else [decision]


def _decision(reason: str, about: str, text: str) -> Decision:
    return Decision(
        source="memory", reason=reason, subject=f"{reason}:{about}", text=note(text), ttl_seconds=_SECONDS
    )
