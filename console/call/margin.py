"""What a call's log holds and Σ does not: when each event came, faults, and every run of the oracle."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from reducer.events import (
    Event,
    Interrupted,
    LogGap,
    ModelUsed,
    OracleRan,
    PlatformError,
    SourceEvent,
    Speech,
)
from reducer.oracle import OracleRun

Incident = PlatformError | LogGap | Interrupted | OracleRan


@dataclass
class Margin:
    """It only grows, so a thread may read what an earlier Σ covers while more is added."""

    incidents: list[tuple[int, Incident]] = field(default_factory=list)
    runs_by_whisper: dict[str, OracleRun] = field(default_factory=dict)
    models_by_role: dict[str, str] = field(default_factory=dict)
    # For each event: when we saw it, and how far the platform's clock was then known to lead ours.
    _seen: list[tuple[float, float | None]] = field(default_factory=list)
    _first_lead: float | None = None

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self._seen.append((event.seen_at, self._lead_after(event)))
            if isinstance(event, ModelUsed):
                self.models_by_role[event.usage.role] = event.usage.model
            elif isinstance(event, OracleRan) and event.run.whisper_id:
                self.runs_by_whisper[event.run.whisper_id] = event.run
            elif isinstance(event, Incident) and not (isinstance(event, Interrupted) and event.turn_id):
                self.incidents.append((len(self._seen), event))

    def time_of(self, seq: int) -> float | None:
        """When an event came, by the platform's clock if it has one."""
        if not 0 < seq <= len(self._seen):
            return None
        seen_at, lead = self._seen[seq - 1]
        return seen_at + ((self._first_lead or 0.0) if lead is None else lead)

    def _lead_after(self, event: Event) -> float | None:
        lead = self._seen[-1][1] if self._seen else None
        if not isinstance(event, SourceEvent) or event.at is None:
            return lead
        sent_at = (event.ended_at if isinstance(event, Speech) else None) or event.at
        if lead is None:
            self._first_lead = sent_at - event.seen_at
            return self._first_lead
        # Nothing arrives before it happens, so the least delayed event gives the best reading.
        return max(lead, sent_at - event.seen_at)
