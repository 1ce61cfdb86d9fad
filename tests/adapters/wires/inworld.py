from tests.adapters.wires.openai_realtime import OpenAIWire


class InworldWire(OpenAIWire):
    provider = "inworld"
    note_role = "user"

    def check(self, frame):
        """Inworld publishes no types, and leaves out fields that OpenAI's require."""

    def end_reply(self, place, words, status="completed"):
        return [self.server("response.done", response={"id": place["response_id"], "status": status})]

    def arguments_done(self, name, **fields):
        return super().arguments_done(**fields)

    def tool_result(self, tool_call_id, name, result):
        return super().tool_result(tool_call_id, name, result)[:1]


WIRE = InworldWire
