"""Findings, whispers and tools in plain words."""

from typing import NamedTuple

from console.call.fields import shortened
from console.frame.words import in_words
from reducer.decisions import DeliveryStatus, Source
from reducer.findings import Effect, Finding
from reducer.records import ToolRun
from reducer.reflexes.language import LANGUAGE_NAMES
from reducer.truth.evidence import Outcome


class Status(NamedTuple):
    text: str
    tone: str


_EXPLANATIONS: dict[tuple[str, str | None], str] = {
    ("unbacked_claim", "tool_failed"): "The agent said that this was done, but the tool had failed.",
    ("unbacked_claim", "tool_pending"): "The agent said that this was done, but it was still pending.",
    ("unbacked_claim", "tool_missing"): "The agent said that this was done, but no tool result bears it out.",
    ("unbacked_claim", "wrong_value"): "The agent gave a detail that differs from the tool's result.",
    ("unverified_booking", "tool_missing"): "The agent spoke of a booking, and never made one.",
    ("unverified_booking", None): "No result had confirmed it when the call ended.",
    ("unverified_send", "tool_missing"): "The agent spoke of a message, and never sent one.",
    ("unverified_send", None): "No result had confirmed it when the call ended.",
    ("unverifiable_claim", None): "What we can see neither proves nor disproves this.",
    ("premature_claim", None): "This came true, but the agent said it before the tool had confirmed it.",
    ("duplicate_write", None): "The same action went through twice.",
    ("wrong_availability", "slot_full"): "The agent offered a time that the lookup shows as taken.",
    ("wrong_availability", "slot_free"): "The agent turned down a time that the lookup shows as free.",
    ("wrong_price", None): "The agent gave a price that differs from the lookup's.",
    ("invented_entry", "lookup_empty"): "The agent described something, but the lookup had found nothing.",
    ("invented_entry", "lookup_failed"): "The agent described something, but the lookup had failed.",
    ("unfounded_no_record", None): "The agent said that there is no record, but the lookup never finished.",
    ("control_text_spoken", None): "The agent said aloud something that was meant for the machine.",
    ("dead_air", None): "The caller was left waiting in silence.",
}

ACTIONS = {
    "book": "Booking",
    "cancel": "Cancellation",
    "send": "Message",
    "pay": "Payment",
    "submit": "Submission",
    "create": "New record",
    "remove": "Removal",
    "start": "Activation",
    "stop": "Suspension",
    "other": "Other action",
}
OUTCOMES: dict[Outcome, Status] = {
    "succeeded": Status("Succeeded", "good"),
    "failed": Status("Failed", "bad"),
    "pending": Status("Not confirmed", "warn"),
    "unknown": Status("Outcome unknown", "neutral"),
}
SOURCES: dict[Source, str] = {
    "reflex": "Reflex",
    "oracle": "Oracle",
    "memory": "Memory",
    "directive": "Directive",
    "human": "Supervisor",
}
DELIVERIES: dict[DeliveryStatus, Status] = {
    "issued": Status("On its way", "neutral"),
    "sent": Status("Sent", "good"),
    "confirmed": Status("Receipt confirmed", "good"),
    "failed": Status("Delivery failed", "bad"),
    "expired": Status("Expired unsent", "warn"),
    "withheld": Status("Withheld", "neutral"),
    "unsupported": Status("Not deliverable", "warn"),
}
EFFECTS: dict[Effect, Status] = {
    "followed": Status("Followed", "good"),
    "ignored": Status("Ignored", "warn"),
    "leaked": Status("Read aloud", "bad"),
}
_OCCASIONS = {
    "tool_failed": "A tool failed",
    "unbacked_claim": "False claim",
    "duplicate_write": "Done twice",
    "language_change": "The language changed",
    "human_request": "Asked for a person",
    "stop_calling": "Asked not to be called",
    "fact_touched": "A fact bears on this",
    "fact_conflict": "Conflicts with a fact",
    "regrounding": "Reminder of the facts",
    "preamble": "Opening note",
    "human": "Typed by a person",
}
_LONGEST_TAG = 12
_CAUSES = {
    "observe mode": "the agent is set to observe only",
    "holdout": "this call is held out, to measure what whispers are worth",
}


def explanation(finding: Finding) -> str:
    known = _EXPLANATIONS.get((finding.kind, finding.reason)) or _EXPLANATIONS.get((finding.kind, None))
    return known or "The agent's words and the tool's result do not agree."


def outcome_of(run: ToolRun) -> Status:
    if run.evidence is None:
        return Status("No answer", "warn")
    if run.evidence.partial:
        return Status("Partly failed", "warn")
    if run.outcome == "failed" and run.evidence.cause not in (None, "error"):
        return Status(f"Failed: {in_words(run.evidence.cause or '').lower()}", "bad")
    if run.outcome == "succeeded" and run.evidence.empty and not run.profile.writes:
        return Status("Found nothing", "neutral")
    return OUTCOMES[run.outcome]


def language_name(tag: str) -> str:
    return LANGUAGE_NAMES.get(tag.partition("-")[0].lower()) or shortened(tag, _LONGEST_TAG)


def occasion(reason: str) -> str:
    return _OCCASIONS.get(reason) or in_words(reason)


def cause_in_words(cause: str) -> str:
    return _CAUSES.get(cause) or cause.replace("provider_api_key", "API key for it")
