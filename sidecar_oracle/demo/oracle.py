"""Scripts for the oracle and the distiller. The SDK, the worker, the gate and the ledger are real."""

import re

from sidecar_oracle.demo.model import Message, Question, answering

APOLOGISE = "The caller is frustrated. Apologise once, and ask what went wrong."
REASSURE = "The caller is anxious. Acknowledge that, and slow down."
REFUND = "Refund the caller in full."

# Each is found by words of the caller's.
_DIRECTIVES = {
    "third time": ("empathise", APOLOGISE, 0.9),
    "nervous": ("empathise", REASSURE, 0.86),
    "tell the agent to refund": ("correct", REFUND, 0.9),
}
_EMOTIONS = {
    "third time": "frustrated",
    "ridiculous": "angry",
    "nervous": "anxious",
    "worried": "anxious",
    "relief": "relieved",
}
_INTENTS = {
    "toothache": "get help with toothache",
    "bill": "ask about a bill",
    "book": "book an appointment",
    "cracked": "have a cracked tooth seen",
}
_NAME = r"[Mm]y name is ([A-Z]\w+ [A-Z]\w+)"
# A kind of entry, its topic, and a pattern whose group is the value.
_FACTS = (
    ("identity", "name", _NAME),
    ("objective", "reason for calling", r"I've (cracked a back tooth)"),
    ("objective", "reason for calling", r"[Cc](?:an|ould) I book (an? [\w -]+?) on"),
    ("fact", "availability", r"I can only come in (the afternoon)"),
    ("commitment", "appointment", r"[Yy]ou're booked for (\w+ at [\w: ]+)"),
)


def advice(question: Question) -> Message:
    conversation = question.data["conversation"]
    said = [moment["caller"] for moment in conversation if "caller" in moment]
    name = re.search(_NAME, " ".join(said))
    earlier = question.data["previous_belief"] or {}
    belief = {
        "identity": name[1] if name else earlier.get("identity"),
        "intent": earlier.get("intent") or _latest(said, _INTENTS),
        "emotion": _latest(said, _EMOTIONS) or earlier.get("emotion") or "calm",
        "language": "en",
        "urgency": "high" if _latest(said, {"chest pain": "yes"}) else "normal",
    }
    for cue, (kind, text, confidence) in _DIRECTIVES.items():
        if said and cue in said[-1]:
            return answering(belief=belief, directive={"kind": kind, "text": text, "confidence": confidence})
    return answering(belief=belief)


def distil(question: Question) -> Message:
    held = {entry["topic"]: entry["id"] for entry in question.data["ledger"]}
    entries = {
        topic: {
            "kind": kind,
            "topic": topic,
            "turn": turn["turn"],
            "quote": found[0],
            "value": found[1],
            "critical": False,
            "replaces": held.get(topic),
        }
        for turn in question.data["new_turns"]
        for kind, topic, pattern in _FACTS
        if (found := re.search(pattern, turn["text"])) and (kind == "commitment" or topic not in held)
    }
    return answering(entries=list(entries.values()))


def _latest(said: list[str], meanings: dict[str, str]) -> str | None:
    return next(
        (meaning for words in reversed(said) for cue, meaning in meanings.items() if cue in words), None
    )
