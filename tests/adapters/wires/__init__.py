"""Stand-ins that write a scripted call in each platform's own messages. One module per provider."""

from importlib import import_module

import pytest

from adapters.registry import ADAPTERS


class Wire:
    """Each step gives the `Message`s that the platform would send for it. A module's class is `WIRE`."""

    provider: str
    call_id = "call-1"
    # Further fields of the agent.
    definition: dict = {}
    # Whether a message says enough for a second delivery of it to be told from a real repeat.
    may_be_redelivered = True
    # Whether messages can overtake each other, and say enough to be put back in order.
    may_be_reordered = True
    shows_tool_results = True
    shows_interruptions = True
    # A socket's call ends when it closes.
    ends_by_closing = False

    def start(self):
        raise NotImplementedError

    def caller(self, words):
        raise NotImplementedError

    def agent(self, words):
        raise NotImplementedError

    def interrupted_agent(self, heard, unheard):
        """The agent meant to say `heard + unheard`, and the caller cut in between them."""
        return self.agent(heard)

    def late_caller(self, words):
        """What is sent as the caller speaks, and what is sent only after the agent's reply."""
        return self.caller(words), []

    def tool_call(self, tool_call_id, name, arguments):
        raise NotImplementedError

    def tool_result(self, tool_call_id, name, result):
        raise NotImplementedError

    def end(self):
        return []

    def note_in(self, action):
        """Assert that a compiled whisper is silent and additive, and give the text that it carries."""
        raise NotImplementedError


def wire_for(provider):
    return import_module(f"{__name__}.{provider}").WIRE()


# LiveKit's wire imports the whole framework.
PROVIDERS = [pytest.param(name, marks=pytest.mark.slow if name == "livekit" else ()) for name in ADAPTERS]
