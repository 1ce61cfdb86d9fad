"""A stack of your own, without asyncio: one message shaped as Deepgram Flux sends it, and a failing tool."""

from scripted import FAILURE, REQUEST, example_agent, reply_to
from sidecar_client import Transcription

HEARD = {"type": "TurnInfo", "event": "EndOfTurn", "turn_index": 0, "sequence_id": 1, "transcript": REQUEST}


def main(stream_url):
    prompt = [REQUEST]
    with Transcription(stream_url, "stt-example", on_note=prompt.append) as call:
        call.heard(HEARD, role="caller")

        run = call.tool_called("book_appointment", {"day": "Thursday"})
        prompt.append(FAILURE)
        call.tool_returned(run, FAILURE)
        call.settle(1.0)

        call.agent_said(reply_to(prompt))


if __name__ == "__main__":
    with example_agent("stt") as url:
        main(url)
