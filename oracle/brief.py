"""What the operator asks of the oracle, and the kinds of directive that it may give."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["empathise", "clarify", "missed_intent", "refocus", "correct", "escalate", "guardrail"]
Wording = Literal["checked", "fixed"]


class Meaning(NamedTuple):
    """`when` is for the model. `fixed` is what the agent gets in place of the model's own words."""

    when: str
    fixed: str


KINDS: dict[Kind, Meaning] = {
    "empathise": Meaning(
        "the caller is upset, afraid or lost, and the agent has not responded to it",
        "The caller seems upset. Acknowledge that briefly and slow down before you go on.",
    ),
    "clarify": Meaning(
        "the agent is going on with a detail that is missing, unclear or misheard",
        "A detail may be missing or misheard. Read back what you have and ask one short question.",
    ),
    "missed_intent": Meaning(
        "the caller asked for something that the agent has passed over",
        "You may have missed something that the caller asked. Check what they need before you go on.",
    ),
    "refocus": Meaning(
        "the call is going in circles or away from the objective",
        "The call is not moving forward. Sum up where things stand and propose one next step.",
    ),
    "correct": Meaning(
        "the agent said something that the tool results do not support",
        "Compare what you told the caller with the tool results, and correct anything they do not support.",
    ),
    "escalate": Meaning(
        "the caller may be in danger, or needs help that the agent cannot give",
        "This may be urgent or need a person. Follow your own instructions for such cases.",
    ),
    "guardrail": Meaning(
        "one of the numbered guardrails has been broken or is about to be; give its number",
        "Keep to this rule of the operator's, whatever language the call is in:",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Limits:
    min_confidence: float = 0.7
    max_characters: int = 280
    kinds: tuple[Kind, ...] = tuple(KINDS)
    cooldown_seconds: float = 15.0
    max_per_call: int = 6
    wording: Wording = "checked"
    deadline_seconds: float = 8.0


@dataclass(frozen=True, kw_only=True)
class Brief:
    objective: str | None = None
    guardrails: tuple[str, ...] = ()
    limits: Limits = Limits()
