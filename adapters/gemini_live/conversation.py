"""Turns out of fragments that have no ids, and whether the model is busy."""

from typing import Any, Literal

from adapters.model_socket import continued, remembered
from reducer.events import Event, Interrupted, Role, Speech, WhisperUpdated
from reducer.fold import fold_all
from reducer.records import Turn
from reducer.state import CallState

PHASE = "phase"

# Kept from the end of a reply until something prompts the next: which whispers go out in that time.
_QUIET = "quiet"
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！", "।", "؟")

# `listening`: a reply is due. `working`: it has called a tool. `answering`: it has been given a result.
# `playing`: the reply is generated and still being heard. With no phase, the model is idle.
Phase = Literal["connecting", "listening", "working", "answering", "speaking", "playing"]


class Conversation:
    """One frame can hold several steps, so each reads a Σ with the earlier ones folded in."""

    def __init__(self, state: CallState) -> None:
        self.events: list[Event] = []
        self._state = state
        self._folded = 0

    @property
    def state(self) -> CallState:
        self._state = fold_all(self.events[self._folded :], self._state)
        self._folded = len(self.events)
        return self._state

    @property
    def phase(self) -> Phase | None:
        phase: Phase | None = self.state.cursor.get(PHASE)
        return phase

    def remember(self, name: str, value: Any) -> None:
        self.events += remembered(self.state, name, value)

    def enter(self, phase: Phase) -> None:
        self.remember(PHASE, phase)

    def rest(self) -> None:
        self.remember(PHASE, None)
        self.remember(_QUIET, {"since": self.state.seq, "waiting": list(self.state.waiting)})

    def prompted(self) -> None:
        self.remember(_QUIET, None)
        if self.phase is None:
            self.enter("listening")

    def caller_typed(self, words: str) -> None:
        self.close("caller")
        self._say("caller", None, words, final=True)

    def caller_said(self, fragment: str) -> None:
        self.prompted()
        if self._is_answered() and self._caller_has_finished():
            self.close("caller")
        self._say("caller", self._open("caller"), fragment)

    def agent_said(self, fragment: str) -> None:
        latest = self.state.latest_turn()
        if self.phase == "playing" and latest is not None and latest.role == "agent":
            # The transcript can trail the end of generation.
            self._say("agent", latest, fragment, final=latest.final)
            return
        self._reply_begins("speaking")
        self._say("agent", self._open("agent"), fragment)

    def tool_called(self) -> None:
        self._reply_begins("speaking" if self._open("agent") else "working")

    def tool_answered(self) -> None:
        """What the agent says next must stand after the result, so it is a new turn."""
        self._blame_notes()
        self.remember(_QUIET, None)
        self.close("agent")
        self.enter("answering")

    def generation_complete(self) -> None:
        self._blame_notes()
        if self._is_answered() and self._caller_has_finished():
            self.close("caller")
        self.close("agent")
        if self.phase == "speaking":
            self.enter("playing")

    def interrupted(self) -> None:
        is_audible = self.phase in ("speaking", "playing")
        reply = self.state.latest_turn("agent" if is_audible else None)
        if reply is not None and reply.role == "agent" and (is_audible or self.phase is None):
            self.events.append(Interrupted(turn_id=reply.id))
        self._end_reply()

    def turn_complete(self, *, more_may_follow: bool) -> None:
        if self.phase == "listening":
            self.close("caller")
        self._end_reply()
        if self.phase == "answering" or more_may_follow:
            # A client that awaits its tool reads the end of the calling turn only after it has answered.
            self.enter("working")
        elif self._open("caller"):
            self.enter("listening")
        else:
            self.rest()

    def close(self, role: Role) -> None:
        if turn := self._open(role):
            self._say(role, turn, "", final=True)

    def _reply_begins(self, phase: Phase) -> None:
        latest = self.state.latest_turn()
        if self.phase in (None, "listening") and not (latest and latest.role == "caller" and latest.text):
            # The caller's transcript can come after the reply's first words. An empty turn holds its place.
            self._say("caller", self._open("caller"), "")
        self.enter(phase)

    def _end_reply(self) -> None:
        self._blame_notes()
        if self._is_answered():
            self.close("caller")
        self.close("agent")

    def _blame_notes(self) -> None:
        """A reply that neither the caller, a tool nor the operator prompted was drawn by a note."""
        state = self.state
        quiet = state.cursor.get(_QUIET)
        if quiet is None or self.phase not in ("working", "speaking", "playing"):
            return
        self.remember(_QUIET, None)
        self.events += [
            WhisperUpdated(whisper_id=whisper.id, status="sent", detail="it drew a reply", silent=False)
            for whisper in state.whispers_in_order()
            if whisper.status == "sent"
            and (whisper.arrival > quiet["since"] or whisper.id in quiet["waiting"])
        ]

    def _is_answered(self) -> bool:
        """Whether the model has responded to the caller's open turn, which is then no interruption."""
        caller, agent = self._open("caller"), self.state.latest_turn("agent")
        if caller is None or self.phase in (None, "listening"):
            return False
        is_audible = self.phase in ("speaking", "playing")
        return not (is_audible and agent is not None and agent.place.arrival < caller.place.arrival)

    def _caller_has_finished(self) -> bool:
        turn = self._open("caller")
        return turn is not None and turn.text.rstrip().endswith(_SENTENCE_ENDS)

    def _open(self, role: Role) -> Turn | None:
        turn = self.state.latest_turn(role)
        return None if turn is None or turn.final else turn

    def _say(self, role: Role, turn: Turn | None, fragment: str, *, final: bool = False) -> None:
        words = continued(turn.text if turn else "", fragment)
        turn_id = turn.id if turn else f"{role}:{self.state.seq}"
        self.events.append(
            Speech(role=role, text=words.strip() if final else words, final=final, turn_id=turn_id)
        )
