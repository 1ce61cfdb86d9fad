"""One call through the server's own steps, with a clock that the test moves and no database."""

from datetime import UTC, datetime
from uuid import uuid4

import msgspec

from adapters.actions import Wait
from adapters.base import Message
from adapters.payload import decode_json
from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.delivery.handover import lifetime
from control_plane.log.change import Change
from control_plane.storage.vault import Vault
from control_plane.supervision import steps
from grading.score import grade
from reducer.events import CallEnded, Tick, WhisperUpdated
from reducer.fold.floor import next_tick
from reducer.reflexes import still_applies
from reducer.state import CallState
from reducer.timeline import timeline, tool_runs, transcript

VAULT = Vault(b"a data key for tests")


class OfflineCall:
    """`sent` holds `(decision, action)` for each whisper, as of the moment that it could be sent."""

    def __init__(self, provider="generic", call_id="call-1", **definition):
        fields = Definition(name="Test agent", provider=provider, **definition)
        self.agent = Agent(uuid4(), uuid4(), 1, datetime.now(UTC), fields, {})
        self.ref = self.agent.call(call_id)
        self.state = CallState()
        self.now = 1_800_000_000.0
        self.rows = []
        self.raw = []
        self.pieces = {}
        self.sent = []
        self._keys = set()

    def receive(self, *messages):
        """Each is a `Message`, or the body of a webhook."""
        for message in messages:
            message = message if isinstance(message, Message) else Message(message)
            message = Message(
                decode_json(msgspec.json.encode(message.body)), message.channel, message.direction
            )
            self._apply(lambda change, message=message: steps.receive(change, self.agent, message, VAULT))
        return self

    def record(self, *events):
        """Canonical events, one delivery each."""
        for event in events:
            self._apply(lambda change, event=event: steps.record(change, self.agent, [event], VAULT))
        return self

    def close(self):
        """As when the call's socket closes."""
        return self.record(CallEnded(reason="stream-closed"))

    def issue(self, decision):
        self._apply(lambda change: steps.issue(change, self.agent, decision))
        return self

    def wait(self, seconds):
        until = self.now + seconds
        while (due := next_tick(self.state)) is not None and due <= until:
            self.now = max(self.now, due)
            self._apply(
                lambda change: change.add(Tick()) and steps.respond(change, self.agent, change.events)
            )
        self.now = until
        return self

    @property
    def turns(self):
        return [(turn.role, turn.text) for turn in transcript(timeline(self.state))]

    @property
    def tools(self):
        return [(run.name, run.outcome) for run in tool_runs(timeline(self.state))]

    @property
    def reasons(self):
        """Why each whisper was issued, whether or not it could be sent."""
        return [whisper.decision.reason for whisper in self.state.whispers_in_order()]

    @property
    def report(self):
        return grade(self.state)

    def _apply(self, build):
        change = Change(self.ref, self.state, self.now, self._keys, self.pieces.keys())
        build(change)
        for whisper_id in change.state.waiting:
            self._deliver(change, change.state.whispers[whisper_id])
        self.state = change.state
        self.rows += change.rows
        self._keys |= change.new_keys
        if change.raw:
            self.raw.append(change.raw)
            self.pieces |= change.raw.pieces

    def _deliver(self, change, whisper):
        action = self.agent.adapter.compile(whisper.id, whisper.decision, change.state, self.agent.options)
        is_stale = self.now > whisper.issued_at + lifetime(whisper.decision, action)
        if is_stale or action is None or not still_applies(change.state, whisper.decision):
            change.add(WhisperUpdated(whisper_id=whisper.id, status="expired"))
        elif not isinstance(action, Wait):
            self.sent.append((whisper.decision, action))
            change.add(WhisperUpdated(whisper_id=whisper.id, status="sent", at=self.now))
