from adapters.base import Message
from tests.adapters.wires.in_process import InProcessWire


class PipecatWire(InProcessWire):
    provider = "pipecat"

    def frame(self, kind, **fields):
        return [Message({"type": kind, "at": self.tick(), **fields}, "stream")]

    def caller(self, words):
        draft = self.frame("InterimTranscriptionFrame", text=words[:4])
        return draft + self.frame("user_turn", id=self.now, content=words)

    def agent(self, words, interrupted=False):
        return self.frame("assistant_turn", id=self.now, content=words, interrupted=interrupted)

    def interrupted_agent(self, heard, unheard):
        return self.agent(heard, interrupted=True)

    def late_caller(self, words):
        draft, turn = self.caller(words)
        return [draft], [turn]

    def tool_call(self, tool_call_id, name, arguments):
        return self.frame(
            "FunctionCallInProgressFrame", tool_call_id=tool_call_id, function_name=name, arguments=arguments
        )

    def tool_result(self, tool_call_id, name, result):
        return self.frame(
            "FunctionCallResultFrame",
            tool_call_id=tool_call_id,
            function_name=name,
            result=result,
            error=None,
        )

    def end(self):
        return self.frame("EndFrame", reason=None)


WIRE = PipecatWire
