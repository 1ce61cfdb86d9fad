import io
import json

import pytest

from adapters.files import FileCall, read_calls
from reducer.events import Speech, ToolCalled, ToolReturned


class Reading:
    """All that `read_calls` makes of some bytes, text, or a value to be saved as JSON."""

    def __init__(self, content, **options):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        items = list(read_calls(io.BytesIO(content), "calls", **options))
        self.calls = [item for item in items if isinstance(item, FileCall)]
        self.problems = [(item.line, item.cause) for item in items if not isinstance(item, FileCall)]
        self.ids = [call.id for call in self.calls]

    @property
    def call(self):
        assert self.problems == []
        (call,) = self.calls
        return call

    @property
    def problem(self):
        (problem,) = self.problems
        return problem

    @property
    def story(self):
        """The only call, in the order that the fold gives it: (message index, who or what, content)."""
        names, story = {}, []
        for event in self.call.events:
            if isinstance(event, Speech):
                story.append((event.position, 0, event.role, event.text))
            elif isinstance(event, ToolCalled):
                names[event.tool_call_id] = event.name
                story.append((event.position, 1, event.name, event.arguments))
            elif isinstance(event, ToolReturned):
                verb = "failed" if event.status == "error" else "returned"
                story.append((event.position, 2, f"{names.get(event.tool_call_id)} {verb}", event.result))
        story.sort(key=lambda step: step[:2])
        return [(int(position), who, content) for position, _, who, content in story]


@pytest.fixture(scope="session")
def read():
    return Reading
