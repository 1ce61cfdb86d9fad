"""A tee on an OpenAI Realtime socket. A local stand-in plays the vendor, and the booking tool fails."""

import asyncio
import json

from scripted import FAILURE, REQUEST, example_agent, reply_to
from sidecar_client import tee
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

CALL = {"type": "function_call", "id": "i2", "call_id": "c1", "name": "book_appointment", "arguments": "{}"}
OPENING = [
    {"type": "session.created", "session": {}},
    {"type": "conversation.item.input_audio_transcription.completed", "item_id": "i1", "transcript": REQUEST},
    {"type": "response.output_item.done", "item": CALL},
]


async def stand_in_vendor(socket):
    for frame in OPENING:
        await socket.send(json.dumps(frame))
    seen = []
    while (frame := json.loads(await socket.recv()))["type"] != "response.create":
        seen.append(frame)
    reply = {"type": "response.output_audio_transcript.done", "item_id": "i3", "transcript": reply_to(seen)}
    await socket.send(json.dumps(reply))


async def main(stream_url):
    async with serve(stand_in_vendor, "127.0.0.1", 0) as vendor:
        port = vendor.sockets[0].getsockname()[1]
        async with connect(f"ws://127.0.0.1:{port}") as socket:
            tee(socket, stream_url, "tee-example", wait=1.0)

            async for text in socket:
                if json.loads(text)["type"] == "response.output_item.done":
                    result = {"type": "function_call_output", "call_id": "c1", "output": json.dumps(FAILURE)}
                    await socket.send(json.dumps({"type": "conversation.item.create", "item": result}))
                    await socket.send(json.dumps({"type": "response.create"}))


if __name__ == "__main__":
    with example_agent("openai_realtime") as url:
        asyncio.run(main(url))
