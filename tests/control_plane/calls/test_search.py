import pytest

from control_plane.calls.search.query import Search
from control_plane.calls.search.words import vector_of
from control_plane.log.change import Change
from control_plane.log.projection import rows
from reducer.events import Speech, Tick
from tests.support.calls import agent_says, caller, delivery, ended
from tests.support.listed_calls import listed, names, started, talk
from tests.support.offline import OfflineCall
from tests.support.server import new_account
from tests.support.waiting import eventually

SAID = {
    "english": ["I was refunded the late fee.", "You're very kind"],
    "french": ["Je voudrais réserver à l'HÔTEL Étoile."],
    "russian": ["Здравствуйте, ОТМЕНИТЕ заказ!"],
    "japanese": ["明日の予約をキャンセルしたいです。"],
    "chinese": ["我想预约明天，可以吗？"],
    "korean": ["내일 예약을 취소해 주세요"],
}
ODD = ["'", "\\", '"', '""', "a & | ! <-> :* (", "'a':1 \\'", "%_", "\0", "x" * 5000, "ﷺ ⑴ ŉ \u0301", "🙂"]


@pytest.fixture(scope="module", params=["live", "ended"])
def spoken(request, server):
    account = new_account(server)
    agent = account.agent()
    for name, turns in SAID.items():
        if request.param == "live":
            agent.send(delivery(*map(caller, turns), call_id=name))
        else:
            talk(agent, name, *turns)
    return account


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("LATE", "english"),
        ("kind refund", "english"),
        ('"late fee"', "english"),
        ("“late fee” you’re", "english"),
        ('"late fee', "english"),
        ('"fee late"', None),
        ('"fee you"', None),
        ('"refund"', None),
        ("kin", None),
        ("late pizza", None),
        ("hotel etoile RÉSERV", "french"),
        ("отмените", "russian"),
        ("予約 ｷｬﾝｾﾙ", "japanese"),
        ("约预", None),
        ("预约", "chinese"),
        ("예약", "korean"),
    ],
)
def test_words_and_phrases_are_found(spoken, typed, found):
    assert names(spoken, q=typed) == ([found] if found else [])


def test_another_account_finds_nothing(spoken, account):
    assert names(account, q="late") == names(account, q="english") == []


def test_any_text_may_be_said_and_searched_for(account):
    agent = account.agent()
    agent.send(delivery(*map(caller, ODD), caller("needle")))
    assert names(account, q="needle") == ["c1"]
    talk(agent, "c1")
    assert names(account, q="needle") == names(account, q="x" * 5000) == ["c1"]
    for text in ODD:
        listed(account, q=text)


def test_a_call_is_found_by_its_ids_and_its_callers_number(account):
    agent = account.agent()
    call = talk(agent, "call_8f3a91c2", "Hello", number="+447700900123")
    agent.send(delivery(started("(202) 555-0142"), call_id="other"))
    for typed in (call["id"], call["id"][:8].upper(), "call_8f3a91c2", "call_8f3", "07700 900123", "0123"):
        assert names(account, q=typed) == ["call_8f3a91c2"], typed
    assert names(account, q="202.555.0142") == names(account, q="other") == ["other"]
    assert names(account, q="call") == []


@pytest.mark.parametrize("has_ended", [False, True])
def test_the_index_follows_revisions_and_withdrawals(account, has_ended):
    agent = account.agent()
    agent.send(delivery(caller("apples", turn_id="a"), caller("pears", turn_id="b")))
    agent.send(delivery(caller("draft", turn_id="c", final=False), caller("sketch", final=False)))
    if has_ended:
        talk(agent, "c1")
    assert names(account, q="apples pears") == ["c1"]
    agent.send(delivery(caller("plums", turn_id="a", revision=1)))
    agent.send(delivery({"type": "speech.withdrawn", "turn_id": "b"}))
    assert [word for word in ("apples", "pears", "draft", "sketch", "plums") if names(account, q=word)] == [
        "plums"
    ]


def test_a_card_is_never_indexed_and_erasing_leaves_no_speech(account):
    agent = account.agent()
    agent.send(delivery(agent_says("Your card number?"), caller("It is 4242 4242 4242 4242, quokka.")))
    [call] = listed(account, q="quokka")

    def stored():
        tables = ("live_speech", "call_speech")
        return [
            str(account.sql(f"SELECT speech, words FROM {t} WHERE call_id = %s", call["id"])) for t in tables
        ]

    assert "quokka" in stored()[0] and "4242" not in stored()[0]
    agent.send(delivery(ended()))
    eventually(lambda: stored()[0] == "[]")
    assert "quokka" in stored()[1] and "4242" not in stored()[1]
    account.api.delete(f"/v1/calls/{call['id']}")
    assert stored() == ["[]", "[]"]


def test_a_result_has_its_excerpt(account):
    talk(account.agent(), "c1", "Hello", "A <b>refund</b> please")
    assert listed(account, q="refund")[0]["excerpt"] == [
        {"text": "A <b>", "is_match": False},
        {"text": "refund", "is_match": True},
        {"text": "</b> please", "is_match": False},
    ]
    assert listed(account)[0]["excerpt"] == []


def test_old_calls_are_found_through_the_index_and_paged_with_new_ones(account, server):
    agent = account.agent()
    talk(new_account(server).agent(), "theirs", "needle")
    talk(agent, "oldest", "needle", number="+12025550142")
    agent.send(delivery(caller("needle"), call_id="still live"))
    talk(agent, "old", "needle")
    account.sql(
        "INSERT INTO calls (id, account_id, agent_id, provider_call_id, last_seq, status, updated_at)"
        " SELECT gen_random_uuid(), %s, %s, 'hay', 0, 'ended', now() FROM generate_series(1, 2100)",
        *(account.account_id, agent.id),
    )
    talk(agent, "new", "needle")
    assert names(account, q="needle") == ["new", "old", "still live", "oldest"]
    assert names(account, q="555 0142") == ["oldest"]
    first = account.api.get("/v1/calls", params={"q": "needle", "limit": 2}).json()
    assert names(account, q="needle", cursor=first["next_cursor"]) == ["still live", "oldest"]
    assert len(account.api.get("/v1/calls/export").text.splitlines()) == 1 + 2104


@pytest.mark.parametrize(
    "filler", [["the end"] * 300, [f"w{number}" for number in range(9000)]], ids=["one word", "many words"]
)
def test_a_phrase_is_found_after_positions_run_out(server, filler):
    vector = vector_of([*filler, "the late fee"])

    def has(typed):
        return server.sql("SELECT %s::tsvector @@ %s::tsquery", vector, Search.of(typed).tsquery())[0][0]

    assert [has('"the late fee"'), has("the-late"), has('"late the"')] == [True, True, False]


def test_the_largest_vector_is_accepted(server):
    text = "".join(chr(0x20000 + number * number % 40_009 + number % 7) for number in range(200_000))
    assert server.sql("SELECT length(%s::tsvector)", vector_of([text]))[0][0] > 50_000


def test_an_event_writes_only_its_own_turn():
    call = OfflineCall().record(*(Speech(role="caller", text=f"turn {number}") for number in range(40)))

    def written(event):
        change = Change(call.ref, call.state, call.now, set(), set())
        change.add(event)
        assert "words" not in rows(change)
        return [turn["words"] for turn in rows(change)["turns"]]

    assert written(Speech(role="caller", text="One more")) == ["'one':1 'more':2"]
    assert written(Speech(role="caller", text="One", final=False, turn_id="t")) == written(Tick()) == []
