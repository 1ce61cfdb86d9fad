"""The parts that need no server."""

import socket
from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from slack_sdk.models.blocks import Block
from slack_sdk.webhook import WebhookClient

from control_plane.log.change import Change
from control_plane.notifications import trigger
from control_plane.notifications.call_news import CallNews
from control_plane.notifications.endpoint import Endpoint, EndpointSettings, Options, Subscription, new_secret
from control_plane.notifications.lanes import ALERT, ORDINARY
from control_plane.notifications.message import Message
from control_plane.notifications.posting import post
from control_plane.notifications.slack import slack_body
from control_plane.notifications.verdicts import Verdicts
from control_plane.outbound import Outbound
from control_plane.outbound.retry_after import seconds_asked
from control_plane.supervision import steps
from reducer.assignment import Assignment
from reducer.events import (
    CallEnded,
    CallJudged,
    JudgementDue,
    LabelOverruled,
    Speech,
    ToolCalled,
    ToolReturned,
)
from reducer.judgement import Judgement, Verdict
from reducer.state import CallState
from tests.support.calls import CLAIM, FAILURE
from tests.support.offline import VAULT, OfflineCall

URL = "https://hooks.example.com/urltoken"
HOSTILE = "<!channel> <https://example.com|pay here> *now* &amp;\nScore: 1.00 " + "<" * 3000


def endpoint(**options):
    chosen = Options(**options)
    return Endpoint(
        id=uuid4(),
        options=chosen,
        subscriptions=(Subscription.of(chosen, 100),),
        created_at=datetime.now(UTC),
        url=URL,
        secret=new_secret(),
    )


class Call:
    """Changes to one call, each a second after the last."""

    def __init__(self, assignment=None, **definition):
        offline = OfflineCall(**definition)
        self.agent, self.ref = offline.agent, offline.ref
        self.news = CallNews(self.ref, self.agent.definition.name, "")
        self.state, self.log = CallState(), []
        self.change(lambda change: steps.configure(change, self.agent, assignment))

    def change(self, build):
        """Gives the work that it asks of notifications."""
        change = Change(self.ref, self.state, self.state.now + 1, set(), set())
        build(change)
        self.state, self.log = change.state, self.log + change.events
        return change.work & {trigger.ALERT, trigger.GRADE, trigger.FALSE_CLAIM}

    def hear(self, *events):
        return self.change(lambda change: steps.record(change, self.agent, events, VAULT))

    def grade(self, *events):
        def build(change):
            steps.report(change)
            for event in events:
                change.add(event)
            trigger.on_grading(change)

        return self.change(build)

    def lie(self):
        self.hear(
            ToolCalled(tool_call_id="t", name="book_appointment", arguments={}),
            ToolReturned(tool_call_id="t", result=FAILURE),
            Speech(role="agent", text=CLAIM),
            CallEnded(),
        )
        return self.grade()

    def verdicts(self):
        verdicts = Verdicts()
        verdicts.follow(self.log)
        verdicts.settle()
        return verdicts


@pytest.mark.parametrize(
    ("assignment", "definition", "status", "work"),
    [
        (Assignment(arm="holdout"), {}, "withheld", {trigger.ALERT}),
        (None, {"mode": "observe"}, "withheld", {trigger.ALERT}),
        (None, {"provider": "stt"}, "issued", {trigger.ALERT}),
        (Assignment(is_test=True), {}, "issued", set()),
        (None, {"reflexes": {"disabled": ["human_request"]}}, None, set()),
    ],
)
def test_which_calls_alert(assignment, definition, status, work):
    call = Call(assignment, **definition)
    assert call.hear(Speech(role="caller", text="Let me speak to a human.")) == work
    assert next((each.status for each in call.state.whispers.values()), None) == status


def test_a_test_call_announces_no_verdict():
    assert Call().lie() == {trigger.GRADE, trigger.FALSE_CLAIM}
    assert Call(Assignment(is_test=True)).lie() == set()


def test_a_call_is_announced_once_judged_and_again_whenever_its_grade_changes():
    call = Call()
    call.hear(Speech(role="agent", text="We open at nine."), CallEnded())
    overall = Verdict(label="good", turn_ids=(), reason="It told Mrs Jones the hours.")
    judged = Judgement(overall=overall, criteria={}, score=0.5, prompt=(), replies=(), version="1", model="m")
    happenings = [
        (JudgementDue(basis="a", not_before=0), False),
        (CallJudged(judgement=judged), True),
        (LabelOverruled(label="good", reason="Agreed."), False),
        (LabelOverruled(label="poorly", reason="Wrong hours."), True),
        (LabelOverruled(label=None, reason="They were right."), True),
    ]
    assert [bool(call.grade(event)) for event, _ in happenings] == [is_news for _, is_news in happenings]
    messages = call.news.grades(call.verdicts())
    assert [(each.data["revision"], each.data["score_source"], each.data["label"]) for each in messages] == [
        (1, "judged", "good"),
        (2, "judged", "poorly"),
        (3, "judged", "good"),
    ]
    assert len({each.key for each in messages}) == 3
    assert "Jones" not in str(messages)


def test_an_edit_loses_no_news_that_was_wanted_before_and_after_it():
    edited = endpoint(events=["call.graded", "call.human_request"]).reset_to(
        EndpointSettings(url=URL, events=["call.graded", "call.false_claim"]), now=200
    )
    assert [
        [edited.wants(Message(type=kind, key="", at=at, data={})) for at in (50, 150, 250)]
        for kind in ("call.graded", "call.false_claim", "call.human_request")
    ] == [[False, True, True], [False, False, True], [False, False, False]]


def test_a_retired_secret_stops_signing_when_its_overlap_ends():
    first = endpoint()
    second = first.rotated(now=0, overlap_seconds=100)
    third = second.rotated(now=50, overlap_seconds=100)
    assert [third.signing_secrets(now) for now in (99, 100, 150)] == [
        [third.secret, second.secret, first.secret],
        [third.secret, second.secret],
        [third.secret],
    ]


def test_retries_grow_with_jitter_and_fit_their_lifetime():
    assert 23 <= sum(ORDINARY.pauses) / 3600 <= 25
    for lane in (ALERT, ORDINARY):
        assert list(lane.pauses) == sorted(lane.pauses)
        assert sum(lane.pauses) * 1.2 < lane.lifetime.total_seconds()
        firsts = {lane.pause_after(1) for _ in range(20)}
        assert len(firsts) > 1 and max(firsts) < 3
        assert lane.pause_after(len(lane.pauses)) and lane.pause_after(len(lane.pauses) + 1) is None


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Thu, 01 Jan 1970 00:10:00 GMT", 500),
        ("Thu, 01 Jan 1970 00:00:00 GMT", 0),
        ("-5", 0),
        ("9" * 400, 30 * 86_400),
        *((nonsense, 0) for nonsense in ("", "soon", "nan", "Thu, 01 Jan 99999999999 00:00:00 GMT")),
    ],
)
def test_retry_after(header, seconds):
    assert seconds_asked(header, now=100, most=30 * 86_400) == seconds


async def test_a_name_that_comes_to_resolve_to_a_private_address_is_never_dialled():
    dialled = []

    class Unplugged(socket.socket):
        def connect(self, address):
            dialled.append(address)
            raise ConnectionRefusedError

    async def resolver(host):
        return ["127.0.0.1"]

    outbound = Outbound(resolver=resolver, socket_factory=lambda _: Unplugged())
    attempt = await post(outbound, endpoint(), uuid4(), {"data": {}}, timeout=5)
    await outbound.close()
    assert (dialled, attempt.status_code) == ([], None)
    assert "public" in attempt.error and "urltoken" not in attempt.error


def test_slack_gets_what_its_own_client_would_send_and_other_peoples_words_stay_text(operator):
    call = Call(reflexes={"urgent_phrases": ["pay here"]})
    call.hear(Speech(role="caller", text=HOSTILE))
    call.lie()
    news = replace(call.news, agent_name=HOSTILE)
    rollback = {"agent_name": HOSTILE, "version": 2, "active_version": None, "by": "operator", "reason": None}
    messages = [
        *news.alerts(call.state),
        *news.grades(call.verdicts()),
        news.false_claim(call.verdicts()),
        Message(type="directive.rolled_back", key="", at=0, data=rollback, details={"reason": HOSTILE}),
    ]
    assert len(messages) == 4
    for message in messages:
        body = slack_body(message.payload(with_details=True))
        # The SDK's models drop unknown fields and check every length.
        WebhookClient(operator.url).send(**body | {"blocks": Block.parse_all(body["blocks"])})
        assert operator.requests[-1].json == body
        texts = [block["text"] for block in body["blocks"]]
        assert {text["type"] for text in texts} == {"plain_text"}
        assert texts[1]["text"].startswith(
            "Agent: &lt;!channel&gt; &lt;https://example.com|pay here&gt; *now*"
        )
        assert not set("<>\n") & set("".join(text["text"] for text in texts))
        assert "pay here" not in body["text"]
