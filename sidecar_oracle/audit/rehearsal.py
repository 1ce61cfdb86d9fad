"""`--oracle`: past calls played to the configured model, through the same prompt and gate as live ones."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError
from pydantic_settings import SettingsConfigDict

from control_plane.agents.definition import Definition
from control_plane.model_settings import ModelSettings
from inference.models import Models
from oracle.brief import Brief
from oracle.run import conclude, consult
from reducer.cues import unanswered
from reducer.decisions import Decision, unmarked
from reducer.events import Event, OracleRan, Placed, Speech, WhisperIssued, WhisperUpdated
from reducer.fold import fold, fold_all
from reducer.redaction import redact_event
from reducer.reflexes import react
from reducer.state import CallState
from sidecar_oracle.audit.declarations import read_document
from sidecar_oracle.audit.scoring import Rehearsed

# The cooldown needs a clock, and many files have no times.
_SECONDS_PER_TURN = 5.0
_FIELDS = ("objective", "guardrails", "oracle")


class _Environment(ModelSettings):
    model_config = SettingsConfigDict(env_prefix="SIDECAR_", env_ignore_empty=True)


class Rehearsal:
    def __init__(self, agent_file: Path | None, objective: str | None, guardrails: Sequence[str]) -> None:
        """Raises ValueError, naming the cause."""
        self.agent_file = agent_file
        self._brief = _brief(agent_file, objective, guardrails)
        self._models = _models()
        self._runner = asyncio.Runner()

    def play(self, events: Sequence[Event]) -> tuple[Rehearsed, ...]:
        return self._runner.run(self._play(events))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._models.close())

    async def _play(self, events: Sequence[Event]) -> tuple[Rehearsed, ...]:
        # Otherwise loading the SDK would count against the first run's deadline.
        await self._models.warm()
        state, rehearsed = CallState(), []
        for event in events:
            now = event.at or state.now + _SECONDS_PER_TURN * isinstance(event, Speech)
            event = replace(redact_event(event, state), seen_at=now)
            state = fold(state, event)
            for reflex in react(state, [event]):
                state = _withheld(state, reflex)
            if state.ended or not unanswered(state):
                continue
            run = await consult(self._models, state, self._brief)
            run, decision = conclude(run, state, self._brief, state.now)
            if decision is not None:
                state, run = _withheld(state, decision), replace(run, whisper_id=decision.subject)
            state = fold(state, OracleRan(run=run))
            position = event.position if isinstance(event, Placed) else None
            whisper = unmarked(decision.text) if decision else None
            rehearsed.append(Rehearsed(None if position is None else int(position), run, whisper))
        return tuple(rehearsed)


def _withheld(state: CallState, decision: Decision) -> CallState:
    """As in observe mode: the note is on record, and the agent never had it."""
    issued = WhisperIssued(whisper_id=decision.subject, decision=decision)
    return fold_all([issued, WhisperUpdated(whisper_id=decision.subject, status="withheld")], state)


def _brief(file: Path | None, objective: str | None, guardrails: Sequence[str]) -> Brief:
    agent = _agent(_fields_in(file) if file else {})
    agent = _agent(
        {
            "objective": objective or agent.objective,
            "guardrails": [*agent.guardrails, *guardrails],
            "oracle": agent.oracle,
        }
    )
    return agent.oracle.brief(agent.objective, agent.guardrails)


def _fields_in(file: Path) -> dict[str, Any]:
    try:
        document = read_document(file)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    if not isinstance(document, dict) or document.keys().isdisjoint(_FIELDS):
        raise ValueError(f"{file}: expected an agent with one of {', '.join(_FIELDS)}")
    return {name: document[name] for name in _FIELDS if document.get(name) is not None}


def _agent(fields: dict[str, Any]) -> Definition:
    try:
        return Definition(name="audit", provider="generic", **fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _models() -> Models:
    try:
        models = _Environment().models()
    except ValidationError as error:
        first = error.errors()[0]
        variable = f"SIDECAR_{str(first['loc'][0]).upper()}: " if first["loc"] else ""
        raise ValueError(variable + first["msg"].removeprefix("Value error, ")) from None
    if "oracle" not in models.roles:
        raise ValueError("no model is set: set SIDECAR_MODEL or SIDECAR_ORACLE_MODEL")
    return models
