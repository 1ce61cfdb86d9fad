"""Requests go through a real proxy, and are then rebuilt from its log alone."""

import asyncio

import pytest
from msgspec.structs import replace

from control_plane.memory.rebuilding import rebuild
from control_plane.memory.store import read_conversation
from control_plane.storage.database import Database
from control_plane.storage.vault import open_vault
from inference.tokens import message_tokens, text_of
from reducer.events import PromptSent
from sidecar_oracle.private.servers import running_urls
from tests.support.chats import SYSTEM, Proxied, assistant, small_talk, tool, user
from tests.support.long_calls import calling


@pytest.fixture
def rebuilt(server, model):
    """Plays requests, and gives each one's record and what is rebuilt of it."""

    async def read(call_id, without_outline):
        database = Database(running_urls(server.data_dir)[0])
        try:
            vault = await open_vault(database, [(server.data_dir / "secret.key").read_text().strip()])
            log = await read_conversation(database, call_id, 10_000)
        finally:
            await database.close()
        records = {each.seq: each.event.record for each in log if isinstance(each.event, PromptSent)}
        return [
            (record, rebuild(log, seq, replace(record, outline=None) if without_outline else record, vault))
            for seq, record in records.items()
        ]

    def play(requests, *, without_outline=False):
        proxy = Proxied(server, model, memory={"max_tokens": 150})
        for messages in requests:
            proxy.say(messages)
        proxy.logged("prompt.sent", len(requests))
        return asyncio.run(read(proxy.agent.call()["id"], without_outline))

    return play


def growing(history):
    return [history[: at + 1] for at, each in enumerate(history) if each["role"] in ("user", "tool")]


def assert_faithful(requests, found):
    for messages, (_, originals) in zip(requests, found, strict=True):
        assert [each.tokens for each in originals] == list(map(message_tokens, messages))
        for message, original in zip(messages, originals, strict=True):
            if message["role"] == "system":
                assert (original.fidelity, original.text) == ("unknown", "")
            else:
                assert (original.fidelity, original.text) == ("exact", text_of(message))
                assert original.message.get("tool_calls") == message.get("tool_calls")


def test_a_call_is_rebuilt_word_for_word_from_outlines_that_do_not_grow(rebuilt):
    history = [
        SYSTEM,
        user(" Hello, café?\n"),
        calling("a", "b", arguments='{"day":"Thursday","é":1}'),
        tool({"slots": [9, 10]}, "a"),
        tool("none", "b"),
        {"role": "system", "content": "The caller is a member."},
        *small_talk(16),
    ]
    # A platform may write the time into its prompt.
    requests = [
        [{"role": "system", "content": f"It is minute {minute}."}, *messages[1:]]
        for minute, messages in enumerate(growing(history))
    ]

    found = rebuilt(requests)

    assert_faithful(requests, found)
    assert max(len(record.outline.added) for record, _ in found) <= 13 < len(history)
    assert [each.turn_id for each in found[-1][1] if each.message["role"] == "user"][:2] == [
        "caller#0",
        "caller#1",
    ]


def test_histories_that_are_cut_edited_and_taken_back_are_each_their_own(rebuilt):
    talk = small_talk(14)
    requests = [
        [*talk[:20], user("My code is 5520.")],
        [*talk[:20], user("My code is 7194.")],
        [*talk[6:20], user("My code is 7194."), assistant("Hel"), user("Go on.")],
        [*talk[16:20], user("My code is 7194."), assistant("Hel"), user("Go on."), *talk[21:23]],
    ]

    assert_faithful(requests, rebuilt(requests))


def test_words_that_the_log_masks_or_lacks_are_not_passed_off_as_sent(rebuilt, server):
    talk = small_talk(10)
    card = [user("My card is 4111 1111 1111 1111."), calling("a"), tool({"api_key": "sk-secret-value"}, "a")]
    requests = [[*talk, *card], [user("In short: rooms were discussed."), *talk[10:], *card, user("Well?")]]

    (_, first), (_, second) = rebuilt(requests)

    assert [(each.fidelity, each.text) for each in first[-3:]] == [
        ("logged", "My card is [card number]."),
        ("exact", ""),
        ("logged", '{"api_key": "[credential]"}'),
    ]
    assert (second[0].fidelity, second[0].text) == ("unknown", "")
    assert "4111 1111 1111 1111" not in server.stored_text()


def test_a_record_of_an_earlier_release_is_rebuilt_only_if_the_transcript_counts_the_same(rebuilt):
    history = [SYSTEM, *small_talk(8), user("Book it."), calling("a", arguments='{"b":1}'), tool("ok", "a")]
    requests = [history, [SYSTEM, *history[5:], assistant("Hello."), user("Thanks.")]]

    whole, cut = rebuilt(requests, without_outline=True)

    assert_faithful(requests[:1], [whole])
    assert cut[1] is None


def test_a_masked_code_cannot_be_found_by_sending_guesses_and_comparing_hashes(server, model):
    proxy = Proxied(server, model)

    def shown(code):
        history = [
            assistant("What is the security code on your card?"),
            user(code),
            calling("a", arguments=f'{{"cvc":"{code}"}}'),
            tool({"cvc": code}, "a"),
            *small_talk(6),
            user("Thanks."),
        ]
        proxy.say(history, call_id=code)
        return proxy.logged("prompt.sent", call_id=code), proxy.logged("cursor.moved", call_id=code)

    assert shown("737") == shown("738")
