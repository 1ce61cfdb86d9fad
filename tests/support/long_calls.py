"""Long chat histories, and a stand-in for the embedding model."""

import random
import time
from zlib import crc32

import numpy as np

from inference.tokens import text_of
from memory.fading.text import words

SYSTEM = {"role": "system", "content": "You are the front desk.\r\n  Be brief. ☎ "}

_SUBJECTS = ["the weather", "that film", "the match", "the traffic", "the news", "that song", "the show"]
_REMARKS = ["was pretty good", "seems a bit slow", "is popular these days", "was not so great", "is fun"]


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def calling(*call_ids, name="look_up", arguments="{}"):
    calls = [
        {"id": each, "type": "function", "function": {"name": name, "arguments": arguments}}
        for each in call_ids
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def result(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def chatter(turns, seed=0):
    chance = random.Random(seed)
    messages = []
    for _ in range(turns):
        for say, opening in ((user, "Yeah, I think"), (assistant, "Right, people say")):
            remarks = [f"{chance.choice(_SUBJECTS)} {chance.choice(_REMARKS)}" for _ in range(2)]
            messages.append(say(f"{opening} {remarks[0]} and {remarks[1]}."))
    return messages


def long_call(*said, question, gap=40):
    """Each thing said is followed by `gap` turns of chatter. A string is a turn of the caller's."""
    messages = [SYSTEM, *chatter(2)]
    for seed, each in enumerate(said):
        messages += [user(each), assistant("Okay.")] if isinstance(each, str) else each
        messages += chatter(gap, seed)
    return [*messages, user(question)]


def sent_text(prompt):
    return "\n".join(map(text_of, prompt.messages))


class WordEncoder:
    """Sentences are alike as far as they share words, or words that `synonyms` makes one."""

    def __init__(self, synonyms=None, delay=0.0):
        self.synonyms = synonyms or {}
        self.delay = delay
        self.encoded = []

    def encode(self, text):
        self.encoded.append(text)
        time.sleep(self.delay)
        vector = np.full(256, 1e-4, np.float32)
        for word in words(text):
            if len(word) > 3:
                vector[crc32(self.synonyms.get(word, word).encode()) % 256] += 1
        return vector / np.linalg.norm(vector)
