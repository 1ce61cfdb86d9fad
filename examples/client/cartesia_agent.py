"""A real Line app with a scripted model, called by a stand-in for Cartesia. Its booking tool fails.

Line cannot share the server's environment: `uv run --isolated --no-project --with ./client --with
cartesia-line examples/client/cartesia_agent.py`.
"""

import os
import time

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

from fastapi.testclient import TestClient
from line.llm_agent import LlmAgent, LlmConfig
from line.llm_agent.provider import StreamChunk, ToolCall, _normalize_messages
from line.voice_agent_app import VoiceAgentApp
from scripted import FAILURE, REQUEST, example_agent, reply_to
from sidecar_client.cartesia import supervise


class ScriptedModel:
    def __init__(self):
        self.requests = []

    async def chat(self, messages, *_, **__):
        if not _normalize_messages(messages):  # Line's own rule for when not to ask the model.
            return
        self.requests.append([(message.role, message.content) for message in messages])
        if reply := reply_to(self.requests[-1]):
            for word in reply.split():
                yield StreamChunk(text=f"{word} ")
        else:
            arguments = '{"day": "Thursday"}'
            yield StreamChunk(
                tool_calls=[ToolCall("call_1", "book_appointment", arguments, is_complete=True)]
            )

    async def warmup(self, **_):
        pass

    async def aclose(self):
        pass


async def book_appointment(ctx, day: str):
    """Book a visit."""
    return FAILURE


def receptionist(model):
    config = LlmConfig(system_prompt="You book visits.")
    agent = LlmAgent(model="gpt-4o", api_key="unused", tools=[book_appointment], config=config)
    agent._llm = model
    return agent


class Caller:
    """Cartesia's side of the socket."""

    def __init__(self, socket, call_id):
        self.socket = socket
        socket.send_json({"type": "start", "call_id": call_id, "from": "+12025550143", "to": "+12025550188"})
        self._reply()

    def say(self, words, *, cut_in_after=None):
        self.socket.send_json({"type": "user_state", "value": "speaking"})
        if words:
            self.socket.send_json({"type": "message", "content": words})
        self.socket.send_json({"type": "user_state", "value": "idle"})
        if reply := self._reply():
            self.socket.send_json({"type": "agent_state", "value": "speaking"})
            for word in reply.split()[:cut_in_after]:
                self.socket.send_json({"type": "agent_speech", "content": word})
            if cut_in_after:
                self.socket.send_json({"type": "user_state", "value": "speaking"})
            self.socket.send_json({"type": "agent_state", "value": "idle"})
        return reply

    def _reply(self):
        text = ""
        while (line := self.socket.receive_json())["type"] != "response_end":
            text += line["content"] if line["type"] in ("message", "error") else ""
        return text.strip()


def dial(get_agent):
    return TestClient(VoiceAgentApp(get_agent).fastapi_app).websocket_connect(
        "/ws?cartesia_version=2026-04-03"
    )


def main(stream_url):
    async def get_agent(env, call_request):
        return supervise(receptionist(ScriptedModel()), stream_url, call_request, wait=1.0)

    with dial(get_agent) as socket:
        Caller(socket, "cartesia-example").say(REQUEST)
        hang_up(socket)


def hang_up(socket):
    """The test client cancels the app as it leaves, so give Line a moment to see the socket close."""
    socket.close()
    time.sleep(0.3)


if __name__ == "__main__":
    with example_agent("cartesia") as url:
        main(url)
