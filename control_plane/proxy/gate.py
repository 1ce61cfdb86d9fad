"""The sentence gate: each sentence waits until it is whole, and a false claim of success is never let out."""

import logging
import re
from collections.abc import Callable
from contextlib import aclosing

from adapters.payload import mapping
from control_plane.observability import metrics
from control_plane.proxy.chunks import Chunk, calls_a_tool, first_choice, like, words_in
from control_plane.proxy.notes import GATE
from control_plane.proxy.race import Stream
from control_plane.proxy.upstream import UpstreamError
from reducer.decisions import Decision, note
from reducer.events import Speech
from reducer.findings import Finding
from reducer.fold import fold
from reducer.records import Turn
from reducer.reflexes.wording import tool_name
from reducer.state import CallState
from reducer.timeline import main_language, recent_timeline
from reducer.truth.claims.sentences import sentences
from reducer.truth.judge import judge_turn

logger = logging.getLogger(__name__)

_TURN = "gated"
_CONTEXT_SENTENCES = 3
_LONGEST_HELD = 1000
# "p.m." may or may not end a sentence, and the next word tells.
_NEXT_SENTENCE = re.compile(r"[.!?\n][^\w.!?\n]*\w")
_LINES = {
    "en": "I'm sorry, I can't confirm that at the moment.",
    "es": "Lo siento, en este momento no puedo confirmarlo.",
    "it": "Mi dispiace, al momento non posso confermarlo.",
    "fr": "Je regrette, je ne peux pas le confirmer pour le moment.",
    "de": "Es tut mir leid, das kann ich im Moment nicht bestätigen.",
}


class Gate:
    """For one reply. `correction` is set once a sentence has been held back."""

    def __init__(self, state: CallState, line: str | None) -> None:
        self.correction: Decision | None = None
        self._state = state
        language = main_language(state.turns[turn_id] for turn_id in state.recent_turns) or "en"
        self._line = line or _LINES.get(language[:2], _LINES["en"])
        self._spoken: list[str] = []
        self._held = ""
        self._finding: Finding | None = None
        self._has_called = False
        self._last: Chunk = {}

    async def guard(self, reply: Stream, regenerate: Callable[[str, Decision], Stream]) -> Stream:
        """`regenerate` takes what has been spoken and the correction. It is used at most once."""
        async with aclosing(self._until_false(reply)) as passed:
            async for chunk in passed:
                yield chunk
        if self._finding is None:
            return
        self.correction = self._correction(self._finding)
        if self._has_called:
            return  # Another generation would call the tool again. Its result will prompt the next words.
        self._finding, self._held = None, ""
        again = regenerate("".join(self._spoken).strip(), self.correction)
        try:
            async with aclosing(self._until_false(again)) as passed:
                async for chunk in passed:
                    # A client that joins the deltas would join a second role to the first.
                    mapping(first_choice(chunk), "delta").pop("role", None)
                    yield chunk
            if self._finding is None or self._has_called:
                return
        except UpstreamError as error:
            if self._has_called:
                raise
            logger.warning("the sentence gate could not have a reply written again: %s", error)
        yield like(self._last, {"content": self._line}, "stop")

    async def _until_false(self, reply: Stream) -> Stream:
        async with aclosing(reply):
            async for chunk in reply:
                choice = first_choice(chunk)
                if not choice:
                    yield chunk
                    continue
                self._last, delta, piece = chunk, mapping(choice, "delta"), words_in(chunk)
                words = self._release(piece, is_end=calls_a_tool(chunk) or bool(choice.get("finish_reason")))
                if self._finding is not None and not self._has_called:
                    role = {"role": delta["role"]} if "role" in delta else {}
                    yield like(chunk, role | {"content": words})
                    return
                self._has_called |= calls_a_tool(chunk)
                if piece or words:
                    choice["delta"] = delta | {"content": words}
                yield chunk
        if words := self._release("", is_end=True):
            yield like(self._last, {"content": words})

    def _release(self, piece: str, *, is_end: bool) -> str:
        """The whole sentences that may be spoken. It stops at a false one, and sets `_finding`."""
        if self._finding is not None:
            return ""
        self._held += piece
        held = self._held
        is_end |= len(held) > _LONGEST_HELD
        if not (is_end or _NEXT_SENTENCE.search(held)):
            return ""
        ends = [sentence.start for sentence in sentences(held)][1:] + ([len(held)] if is_end else [])
        released = 0
        for end in ends:
            if (sentence := held[released:end]).strip():
                self._finding = self._false_claim(sentence)
                if self._finding is not None:
                    break
            self._spoken.append(sentence)
            released = end
        self._held = held[released:]
        return held[:released]

    def _false_claim(self, sentence: str) -> Finding | None:
        text = "".join([*self._spoken[-_CONTEXT_SENTENCES:], sentence]).strip()
        try:
            state = fold(self._state, Speech(role="agent", text=text, turn_id=_TURN, on_record=True))
            moments = recent_timeline(state)
            at = next(at for at, each in enumerate(moments) if isinstance(each, Turn) and each.id == _TURN)
            findings = judge_turn(moments, at, seen=state.tools_seen)
        except Exception:
            logger.exception("the sentence gate let a sentence through unread")
            metrics.proxy_fell_back("gate")
            return None
        false = (each for each in findings if each.kind == "unbacked_claim" and not each.corrected)
        return next(false, None)

    def _correction(self, finding: Finding) -> Decision:
        run = self._state.runs.get(finding.tool_call_id or "")
        tool = tool_name(run) if run else "The tool"
        match finding.reason:
            case "tool_failed":
                fact = f"{tool} failed, so it is not done. Tell the caller so, and offer an alternative."
            case "tool_pending":
                fact = f"{tool} has not confirmed it yet. Say that it is not confirmed."
            case "wrong_value":
                fact = f"{tool} recorded {finding.expected or 'another value'}. Give what it recorded."
            case _:
                fact = "No tool result confirms it. Use the right tool now, or say that it has not been done."
        return Decision(
            source="reflex",
            reason=GATE,
            subject=f"{GATE}:{self._state.seq}",
            text=note(
                f"You were about to say that something was done, and the caller has not heard that. {fact} "
                "Do not repeat what you have already said."
            ),
            tool_call_id=finding.tool_call_id,
            action=finding.action,
        )
