"""Card numbers out of a run, wherever in it they stand."""

from typing import Any

import msgspec
from msgspec.structs import replace

from inference.tokens import text_of
from memory.evaluation.cases import Case, Messages
from memory.evaluation.comparison import Report, Trial
from reducer.events import Speech
from reducer.fold.speech import RECENT_TURNS
from reducer.records import Place, Turn
from reducer.redaction import redact_event, redact_text, redact_value
from reducer.state import CallState, remember
from reducer.truth.claims import NOTHING_SAID


def masked(report: Report) -> Report:
    """A card read out over several turns is known only in its call.

    Excerpts and answers quote such turns without that setting, so there they lose short runs of digits too.
    """
    cases, with_cards = [], set()
    for number, case in enumerate(report.cases):
        messages = _in_conversation(case.messages)
        if has_card := messages != case.messages:
            with_cards.add(number)
        probes = tuple(
            replace(
                probe,
                question=redact_text(probe.question),
                must_contain=tuple(redact_value(probe.must_contain, blunt=has_card)),
                stale=tuple(redact_value(probe.stale, blunt=has_card)),
            )
            for probe in case.probes
        )
        cases.append(Case(redact_text(case.id), [redact_value(each) for each in messages], probes))
    summary = msgspec.convert(_texts(msgspec.to_builtins(replace(report, trials=[], cases=[]))), Report)
    trials = [_trial(trial, blunt=trial.case in with_cards) for trial in report.trials]
    return replace(summary, cases=cases, trials=trials)


def _in_conversation(messages: Messages) -> Messages:
    state, result = CallState(), []
    for message in messages:
        if (role := message.get("role")) in ("user", "assistant") and (text := text_of(message)):
            said = redact_event(Speech(role="caller" if role == "user" else "agent", text=text), state)
            assert isinstance(said, Speech)
            state = _after(state, said)
            message = message if said.text == text else {**message, "content": said.text}
        result.append(message)
    return result


def _after(state: CallState, said: Speech) -> CallState:
    """As much of Σ as masking reads. The fold would also look for claims, at twice the cost."""
    place = Place(None, None, state.seq)
    turn = Turn(id=str(state.seq), role=said.role, text=said.text, place=place, reading=NOTHING_SAID)
    recent = remember(state.recent_turns, turn.id, RECENT_TURNS)
    return replace(state, seq=state.seq + 1, turns=state.turns.set(turn.id, turn), recent_turns=recent)


def _trial(trial: Trial, *, blunt: bool) -> Trial:
    def mask(value: Any) -> Any:
        return redact_value(value, blunt=blunt)

    return replace(
        trial,
        call=redact_text(trial.call),
        question=redact_text(trial.question),
        sent=trial.sent and [mask(piece) if isinstance(piece, dict) else piece for piece in trial.sent],
        verdicts=[
            replace(
                each,
                answer=mask(each.answer),
                quote=mask(each.quote),
                problem=mask(each.problem),
                turn=each.turn if redact_value(each.turn) == each.turn else None,
            )
            for each in trial.verdicts
        ],
    )


def _texts(value: Any) -> Any:
    """Only the strings, so that the shape stays."""
    if isinstance(value, dict):
        return {redact_text(name): _texts(each) for name, each in value.items()}
    return redact_text(value) if isinstance(value, str) else value
