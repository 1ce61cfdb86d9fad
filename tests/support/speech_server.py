"""A scripted transcription and speech endpoint on loopback, and sounds that stand in for a voice."""

import io
import json
import threading
import wave
from collections import deque
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

RATE = 16_000
KEY = "speech-key-for-tests"


def silence(seconds, rate=RATE):
    return bytes(2 * int(rate * seconds))


def hum(seconds, rate=RATE):
    """A low tone with overtones, in four syllables a second."""
    time = np.arange(int(rate * seconds)) / rate
    tone = sum(np.sin(2 * np.pi * 150 * overtone * time) / overtone for overtone in range(1, 9))
    return (5000 * tone * np.abs(np.sin(4 * np.pi * time))).astype("<i2").tobytes()


def wav(samples, rate=RATE):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()


def samples_of(audio):
    with wave.open(io.BytesIO(audio)) as reader:
        assert (reader.getframerate(), reader.getnchannels()) == (RATE, 1)
        return np.frombuffer(reader.readframes(reader.getnframes()), "<i2")


class SpeechServer(ThreadingHTTPServer):
    """`transcripts` and `sounds` are given out in order. A number is an HTTP status, and None no answer."""

    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.closed = threading.Event()
        self.reset()

    def reset(self):
        self.transcripts, self.sounds = deque(), deque()
        self.heard, self.spoken, self.headers = [], [], []

    def settings(self):
        return {"speech_base_url": self.url, "speech_api_key": KEY, "speech_format": "wav"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["content-length"]))
        server.headers.append(self.headers)
        if self.path == "/v1/audio/speech":
            server.spoken.append(json.loads(body))
            answer = server.sounds.popleft() if server.sounds else wav(hum(0.2))
        else:
            assert self.path == "/v1/audio/transcriptions"
            form = message_from_bytes(f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode() + body)
            server.heard.append(
                {
                    part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
                    for part in form.get_payload()
                }
            )
            answer = server.transcripts.popleft() if server.transcripts else ""
        if answer is None:
            server.closed.wait()
            return
        status = answer if isinstance(answer, int) else 200
        if status != 200:
            answer = json.dumps({"error": {"message": f"No, {self.headers['authorization']}"}}).encode()
        elif isinstance(answer, str):
            answer = json.dumps({"text": answer}).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass
