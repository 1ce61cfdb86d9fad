from deepgram.listen.v1.types import ListenV1Results, ListenV1SpeechStarted, ListenV1UtteranceEnd

from adapters.base import Message
from tests.adapters.wires import Wire

_SDK_TYPES = {
    "Results": ListenV1Results,
    "SpeechStarted": ListenV1SpeechStarted,
    "UtteranceEnd": ListenV1UtteranceEnd,
}


class SttWire(Wire):
    """Deepgram listen v1 with a channel for each party, and a host that reports its tools."""

    provider = "stt"
    may_be_reordered = False  # The host's reports take their place by arrival.
    shows_interruptions = False
    ends_by_closing = True

    def __init__(self, request_id="request-1"):
        self.now = 0.0
        self._request_id = request_id

    def frame(self, kind, **fields):
        frame = {"type": kind, **fields}
        _SDK_TYPES[kind].model_validate(frame)
        return Message(frame, "stream")

    def segment(self, channel, words, *, is_final=True, speech_final=False, channels=2):
        start, timed = self.now, []
        for number, word in enumerate(words.split()):
            timed.append({"word": word, "start": start + number / 4, "end": start + (number + 1) / 4})
        duration = len(timed) / 4 + 0.25
        self.now += duration if is_final else 0
        alternative = {
            "transcript": words,
            "confidence": 0.9,
            "words": [w | {"confidence": 0.9} for w in timed],
        }
        model = {"name": "general-nova-3", "version": "1", "arch": "nova-3"}
        return self.frame(
            "Results",
            channel_index=[channel, channels],
            start=start,
            duration=duration,
            is_final=is_final,
            speech_final=speech_final,
            channel={"alternatives": [alternative]},
            metadata={"request_id": self._request_id, "model_info": model, "model_uuid": "model-1"},
        )

    def _turn(self, channel, words):
        first, _, rest = words.partition(" ")
        return [
            self.frame("SpeechStarted", channel=[channel, 2], timestamp=self.now),
            self.segment(channel, first, is_final=False),
            self.segment(channel, first),
            self.segment(channel, rest, speech_final=True),
            self.frame("UtteranceEnd", channel=[channel, 2], last_word_end=self.now - 0.25),
        ]

    def start(self):
        return [Message({"type": "KeepAlive"}, "stream", "client")]

    def caller(self, words):
        return self._turn(0, words)

    def agent(self, words):
        return self._turn(1, words)

    def late_caller(self, words):
        return [], self.caller(words)

    def tool_call(self, tool_call_id, name, arguments):
        event = {"type": "tool.called", "tool_call_id": tool_call_id, "name": name, "arguments": arguments}
        return [Message(event, "stream", "client")]

    def tool_result(self, tool_call_id, name, result):
        event = {"type": "tool.returned", "tool_call_id": tool_call_id, "name": name, "result": result}
        return [Message(event, "stream", "client")]

    def note_in(self, action):
        assert action.message["type"] in ("whisper", "preamble")
        return action.message["text"]


WIRE = SttWire
