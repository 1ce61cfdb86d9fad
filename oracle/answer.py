"""The shape of the model's answer, and its passage into the log."""

from pydantic import BaseModel, Field

from adapters.payload import storable_text
from oracle.brief import KINDS
from reducer.oracle import Belief, Directive, Urgency
from reducer.redaction import redact_text

# Over any length that the gate allows, so that a text that is cut here is still seen to be too long.
_LONGEST_TEXT = 1000
_LONGEST_PHRASE = 160
_LONGEST_LABEL = 32
_MOST_GUARDRAILS = 1000


class CallerBelief(BaseModel):
    identity: str | None = Field(default=None, description="Who the caller says they are")
    intent: str | None = Field(default=None, description="What they want, in a few words")
    emotion: str | None = Field(default=None, description="One English word")
    language: str | None = Field(default=None, description="ISO 639-1 code of the caller's language")
    urgency: Urgency = "normal"


class Proposal(BaseModel):
    # An unknown kind is the gate's to refuse, so that the belief beside it is kept.
    kind: str = Field(json_schema_extra={"enum": list(KINDS)})
    text: str = Field(default="", description="One or two short sentences of coaching, in English")
    guardrail: int | None = Field(default=None, description="The guardrail's number, for that kind only")
    confidence: float = Field(ge=0, le=1)


class OracleAnswer(BaseModel):
    belief: CallerBelief
    directive: Proposal | None = None


def belief_of(answer: OracleAnswer) -> Belief:
    belief = answer.belief
    return Belief(
        identity=fit_to_store(belief.identity, _LONGEST_PHRASE) or None,
        intent=fit_to_store(belief.intent, _LONGEST_PHRASE) or None,
        emotion=fit_to_store(belief.emotion, _LONGEST_LABEL).lower() or None,
        language=fit_to_store(belief.language, _LONGEST_LABEL).lower() or None,
        urgency=belief.urgency,
    )


def directive_of(answer: OracleAnswer) -> Directive | None:
    if (proposal := answer.directive) is None:
        return None
    return Directive(
        kind=fit_to_store(proposal.kind, _LONGEST_LABEL),
        text=fit_to_store(proposal.text, _LONGEST_TEXT),
        confidence=proposal.confidence,
        guardrail=proposal.guardrail if 0 < (proposal.guardrail or 0) <= _MOST_GUARDRAILS else None,
    )


def fit_to_store(text: str | None, longest: int) -> str:
    """One line with no card number. It is masked before it is cut, or half a number would remain."""
    line = " ".join(storable_text((text or "")[: 4 * _LONGEST_TEXT]).split())
    return redact_text(line)[:longest]
