"""The messages that a call gives rise to."""

from dataclasses import dataclass
from itertools import groupby

from control_plane.log.ref import CallRef
from control_plane.notifications.message import ALERTS, EventType, Message, Payload
from control_plane.notifications.trigger import raises_alert
from control_plane.notifications.verdicts import Graded, Verdicts, has_false_claim
from reducer.findings import Finding
from reducer.state import CallState, Whisper

_LONGEST_QUOTE = 2000
_MOST_FINDINGS = 50


@dataclass(frozen=True)
class CallNews:
    call: CallRef
    agent_name: str
    public_url: str

    def alerts(self, state: CallState) -> list[Message]:
        """Several urgent phrases in one breath make one alert."""
        raised = [whisper for whisper in state.whispers_in_order() if raises_alert(whisper.decision)]
        together = groupby(raised, lambda each: (each.decision.reason, each.decision.turn_id, each.issued_at))
        return [self._alert(state, list(whispers)) for _, whispers in together]

    def grades(self, verdicts: Verdicts) -> list[Message]:
        return [self._grade(graded, revision) for revision, graded in enumerate(verdicts.grades, 1)]

    def false_claim(self, verdicts: Verdicts) -> Message | None:
        """Dated from when the claim came to stand, and worded from the latest record."""
        if (since := verdicts.claimed) is None or not has_false_claim(verdicts.state):
            return None
        claims = [
            finding
            for finding in _findings(verdicts.state)
            if finding.kind == "unbacked_claim" and not finding.corrected
        ][:_MOST_FINDINGS]
        data, details = {"claims": list(map(_kinds, claims))}, {"claims": list(map(_words, claims))}
        return self._message("call.false_claim", since.seq, since.now, verdicts.state, data, details)

    def _alert(self, state: CallState, whispers: list[Whisper]) -> Message:
        first = whispers[0]
        turn = state.turns.get(first.decision.turn_id or "")
        details: Payload = {"quote": turn.text[:_LONGEST_QUOTE] if turn else None}
        if first.decision.reason == "urgent_phrase":
            details["phrases"] = list(map(_phrase_of, whispers))
        return self._message(
            ALERTS[first.decision.reason], first.arrival, first.issued_at, state, {}, details
        )

    def _grade(self, graded: Graded, revision: int) -> Message:
        grade, state = graded
        findings = _findings(state)[:_MOST_FINDINGS]
        data = {
            "revision": revision,
            "score": grade.score,
            "score_source": grade.source,
            "label": grade.label,
            "criteria": grade.criteria,
            "overruled": grade.is_overruled,
            "findings": list(map(_kinds, findings)),
        }
        details = {"findings": list(map(_words, findings))}
        return self._message("call.graded", revision, state.now, state, data, details)

    def _message(
        self, event_type: EventType, number: int, at: float, state: CallState, data: Payload, details: Payload
    ) -> Message:
        call = self.call
        return Message(
            type=event_type,
            key=f"{call.id} {number}",
            at=at,
            agent_id=call.agent_id,
            call_id=call.id,
            data={
                "call_id": str(call.id),
                "call_url": f"{self.public_url}/v1/calls/{call.id}",
                "agent_id": str(call.agent_id),
                "agent_name": self.agent_name,
                **data,
            },
            details={
                "caller_number": state.caller_number,
                "provider_call_id": call.provider_call_id,
                **details,
            },
        )


def _findings(state: CallState) -> tuple[Finding, ...]:
    return state.report.counted if state.report else ()


def _kinds(finding: Finding) -> Payload:
    return {name: getattr(finding, name) for name in ("kind", "reason", "action", "corrected")}


def _words(finding: Finding) -> Payload:
    return {"quote": finding.quote[:_LONGEST_QUOTE], "evidence": finding.evidence[:_LONGEST_QUOTE]}


def _phrase_of(whisper: Whisper) -> str:
    """As the note quotes it. The agent's list of phrases may have been edited since."""
    return whisper.decision.text.partition('"')[2].rpartition('"')[0]
