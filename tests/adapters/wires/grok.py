from tests.adapters.wires.openai_realtime import OpenAIWire


class GrokWire(OpenAIWire):
    provider = "grok"
    note_role = "user"

    def check(self, frame):
        """xAI publishes no types, and OpenAI's are too strict for its frames."""

    def start(self):
        return [self.server("conversation.created", conversation={"id": "c1"}), *super().start()]

    def late_caller(self, words):
        at_once, [final] = super().late_caller(words)
        partial = self.server(
            final.body["type"], item_id=final.body["item_id"], transcript=words[:4], status="in_progress"
        )
        final.body["status"] = "completed"
        return at_once, [partial, final]

    def interrupted_agent(self, heard, unheard):
        frames, place = self.begin_reply(heard)
        response = {"id": place["response_id"], "status": "completed", "output": []}
        return [
            *frames,
            self.server("response.done", response=response | {"status_details": "unimplemented"}),
        ]

    def tool_result(self, tool_call_id, name, result):
        return super().tool_result(tool_call_id, name, result)[:1]


WIRE = GrokWire
