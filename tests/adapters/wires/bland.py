from adapters.base import Message
from tests.adapters.wires import Wire


class BlandWire(Wire):
    provider = "bland"
    may_be_redelivered = False
    may_be_reordered = False
    # Bland documents no line for a tool's result. test_bland.py covers the one that may follow.
    shows_tool_results = False
    shows_interruptions = False

    def __init__(self):
        self._rows = []

    def line(self, message, category="call", log_level="info"):
        body = {"message": message, "call_id": self.call_id, "category": category, "log_level": log_level}
        return [Message(body)]

    def _row(self, user, words):
        number = len(self._rows)
        stamp = f"2026-10-06T16:00:{2 * number + 1:02}.000+00:00"
        self._rows.append({"id": 480_000 + number, "user": user, "text": words, "created_at": stamp})

    def start(self):
        return [*self.line("Call enqueued", "queue"), *self.line("Call connected")]

    def caller(self, words):
        self._row("user", words)
        return self.line(f"Handling user speech: {words}")

    def agent(self, words):
        self._row("assistant", words)
        return [*self.line("LLM: 301ms", "latency", "performance"), *self.line(f"Agent speech: {words}")]

    def tool_call(self, tool_call_id, name, arguments):
        return self.line(f"Executing custom tool: {name} with input: [object Object]")

    def tool_result(self, tool_call_id, name, result):
        return []

    def response(self, status, data="[object Object]"):
        return self.line(f"Webhook Response: {status}  | Webhook Response Data: {data} | Response Time: 74ms")

    def end(self):
        record = {
            "call_id": self.call_id,
            "status": "completed",
            "call_ended_by": "USER",
            "started_at": "2026-10-06T16:00:00.000Z",
            "corrected_duration": "40",
            "transcripts": list(self._rows),
        }
        return [Message(record)]


WIRE = BlandWire
