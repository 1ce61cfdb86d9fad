from types import SimpleNamespace
from uuid import UUID

import pytest
from twilio.request_validator import RequestValidator
from websockets.exceptions import ConnectionClosed

from control_plane.agents import tokens
from tests.support.calls import caller, delivery
from tests.support.furnished import token_in
from tests.support.second_node import second_node
from tests.support.server import Agent
from tests.support.webhooks import ok


def rotated(agent, use, **body):
    response = agent.server.api.post(f"/v1/agents/{agent.id}/tokens/{use}/rotate", json=body or None)
    return Agent(agent.server, ok(response))


def statuses(*agents):
    return [agent.post(delivery(caller("Hello."))).status_code for agent in agents]


def test_old_tokens_work_through_an_overlap_until_a_rotation_without_one(account):
    first = account.agent()
    second = rotated(first, "webhook", overlap_seconds=3600)
    third = rotated(second, "webhook", overlap_seconds=3600)
    ok(account.api.patch(f"/v1/agents/{first.id}", json={"name": "Renamed"}))
    assert statuses(first, second, third) == [200] * 3
    assert statuses(first, second, third, rotated(third, "webhook")) == [401] * 3 + [200]


def test_a_signature_that_covers_the_url_is_checked_against_the_one_that_was_called(account):
    old = account.agent("stt", webhook_secret="s3cret")
    new = rotated(old, "webhook", overlap_seconds=3600)
    form = {"CallSid": "CA1", "TranscriptionEvent": "transcription-started"}

    def status(called, signed):
        signature = RequestValidator("s3cret").compute_signature(signed.fields["webhook_url"], form)
        url = called.fields["webhook_url"]
        return account.http.post(url, data=form, headers={"X-Twilio-Signature": signature}).status_code

    assert [status(old, old), status(new, new), status(old, new), status(new, old)] == [200, 200, 401, 401]


async def test_another_node_follows_a_rotation_and_the_overlap_ends(account, monkeypatch):
    old = account.agent()
    async with second_node(account) as node:

        async def admits(agent, use="pull"):
            return bool(await node.directory.admit(UUID(agent.id), use, token_in(agent, "pull")))

        new = rotated(old, "pull", overlap_seconds=3600)
        assert [await admits(new), await admits(old), await admits(old, "llm")] == [True, True, False]
        later = tokens.time.time() + 3601
        monkeypatch.setattr(tokens, "time", SimpleNamespace(time=lambda: later))
        assert [await admits(new), await admits(old)] == [True, False]

        rotated(new, "pull")
        await node.directory.refresh()
        assert not await admits(new)


def test_an_open_socket_lasts_through_an_overlap_and_no_longer(account):
    agent = account.agent()
    with agent.stream("c1") as stream:
        rotated(agent, "stream", overlap_seconds=3600)
        stream.send(delivery(caller("Hello.")))
        rotated(agent, "stream")
        with pytest.raises(ConnectionClosed) as closed:
            stream.send(delivery(caller("Still there?")))
    assert closed.value.rcvd.code == 1008


def test_a_socket_that_only_listens_gets_no_whisper_once_its_token_is_rotated(account):
    agent = account.agent()
    with agent.stream("c1") as stream:
        stream.send(delivery(caller("Hello.")))
        rotated(agent, "stream")
        path = f"/v1/calls/{agent.call()['id']}/whispers"
        ok(account.api.post(path, json={"text": "Offer Friday."}), 201)
        with pytest.raises(ConnectionClosed) as closed:
            stream.wait_for(1)
    assert closed.value.rcvd.code == 1008
