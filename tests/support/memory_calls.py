"""A call through the proxy that is long enough for memory to fade it."""

from tests.support.chats import SYSTEM, Proxied, assistant, small_talk, user
from tests.support.model_server import ModelServer

ALLERGY = "I am allergic to penicillin."
OPENING = [SYSTEM, user(ALLERGY), assistant("Noted."), *small_talk(18)]


def asked(*questions, opening=OPENING):
    """A request for each question. With the usual opening, the first is turn 20."""
    history, requests = list(opening), []
    for question in questions:
        requests.append([*history, user(question)])
        history += [user(question), assistant("Hello.")]
    return requests


def proxied_call(account, requests, **fields):
    """The path of the call's Memory tab, and what the model was sent."""
    with ModelServer() as model:
        proxy = Proxied(account, model, **{"memory": {"max_tokens": 200}} | fields)
        for messages in requests:
            proxy.say(messages)
        return f"/console/calls/{proxy.settled(len(requests))['id']}/memory", model.requests
