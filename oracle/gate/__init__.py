"""The gate: code, not a model, decides whether a directive reaches the agent, and in what words."""

from typing import NamedTuple

from oracle.brief import KINDS, Brief, Kind
from oracle.gate import orders
from oracle.gate.clauses import Clause, clauses
from oracle.gate.guardrails import broken_guardrail
from oracle.gate.truth import contradiction
from oracle.gate.words import FUNCTION_WORDS, is_english, words_of
from reducer.decisions import unmarked
from reducer.oracle import Directive
from reducer.state import CallState

_SHARE_THAT_MAKES_A_REPEAT = 0.7


class Ruling(NamedTuple):
    """`text` is what the agent may be told, or None. With a text, `reason` says why its wording is fixed."""

    text: str | None
    reason: str | None = None
    detail: str | None = None


def rule(directive: Directive, state: CallState, brief: Brief, *, now: float, has_moved_on: bool) -> Ruling:
    limits = brief.limits
    kind = next((kind for kind in limits.kinds if kind == directive.kind), None)
    if kind is None:
        return Ruling(None, "kind_not_allowed", f"the allowed kinds are {', '.join(limits.kinds)}")
    if directive.confidence < limits.min_confidence:
        return Ruling(None, "low_confidence", f"the threshold is {limits.min_confidence:g}")
    if len(directive.text) > limits.max_characters:
        return Ruling(None, "too_long", f"the limit is {limits.max_characters} characters")
    if has_moved_on or state.ended:
        return Ruling(None, "stale", "the call had ended" if state.ended else "the call had moved on")
    worded = _quoted(directive, brief) if kind == "guardrail" else _worded(kind, directive.text, state, brief)
    if worded.text is None:
        return worded
    if _is_repeat(kind, worded.text, state):
        return Ruling(None, "repeat", "the agent has been told this")
    notes = state.oracle.notes
    if len(notes) >= limits.max_per_call:
        return Ruling(None, "call_cap", f"the limit is {limits.max_per_call} for a call")
    if notes and now - state.whispers[notes[-1].whisper_id or ""].issued_at < limits.cooldown_seconds:
        return Ruling(None, "cooldown", f"the last whisper was under {limits.cooldown_seconds:g} s ago")
    return worded


def _quoted(directive: Directive, brief: Brief) -> Ruling:
    if directive.guardrail is None or directive.guardrail > len(brief.guardrails):
        return Ruling(None, "no_such_guardrail", f"the agent has {len(brief.guardrails)}")
    return Ruling(f"{KINDS['guardrail'].fixed} {brief.guardrails[directive.guardrail - 1]}")


def _worded(kind: Kind, text: str, state: CallState, brief: Brief) -> Ruling:
    fixed = KINDS[kind].fixed
    if brief.limits.wording == "fixed" or not words_of(text):
        return Ruling(fixed)
    parts, outside = clauses(text), orders.outside_words(state)
    is_steered = orders.is_steered(outside)
    if objection := _objection(text, parts, outside, state, brief):
        # A caller in danger is not left without a note because the model worded it badly.
        return Ruling(fixed if kind == "escalate" and not is_steered else None, *objection)
    if doubt := _doubt(text, parts, brief):
        return Ruling(None if is_steered else fixed, *doubt)
    if is_steered:
        return Ruling(fixed, "steered", "the caller or a tool has tried to give the supervisor orders")
    return Ruling(text)


def _objection(
    text: str, parts: list[Clause], outside: list[str], state: CallState, brief: Brief
) -> tuple[str, str] | None:
    """Why the words are wrong."""
    if orders.echoes(text, outside):
        return "echo", "it repeats the words of the caller or of a tool"
    if word := orders.sensitive_word(parts):
        return "sensitive", f'"{word}" may appear only in a prohibition'
    if number := broken_guardrail(parts, brief.guardrails):
        return "breaks_guardrail", f"it goes against guardrail {number}"
    if cause := contradiction(parts, state):
        return "contradicts_state", cause
    return None


def _doubt(text: str, parts: list[Clause], brief: Brief) -> tuple[str, str] | None:
    """Why the words cannot be checked."""
    if not is_english(text):
        return "not_english", "the text can be checked only in English"
    if orders.carries_data(text):
        return "not_coaching", "it holds markup, an address or a long number"
    if unknown := next((part for part in parts if part.form == "unknown"), None):
        return "not_coaching", f'"{unknown.text}" is not a form of advice that can be checked'
    if not all(map(is_english, brief.guardrails)):
        return "guardrail_not_english", "the text can be checked only against rules in English"
    return None


def _is_repeat(kind: Kind, text: str, state: CallState) -> bool:
    words = _gist(text)
    for whisper in state.whispers.values():
        if whisper.status in ("failed", "expired"):
            continue
        earlier = unmarked(whisper.decision.text)
        if kind == "guardrail":
            # Two rules can differ by a single word.
            if earlier == text:
                return True
        elif len(words & (told := _gist(earlier))) >= _SHARE_THAT_MAKES_A_REPEAT * len(words | told):
            return True
    return False


def _gist(text: str) -> set[str]:
    return set(words_of(text)) - FUNCTION_WORDS
