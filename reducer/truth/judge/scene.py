"""What had been said and done when the agent spoke, and what followed at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from reducer.records import Moment, ToolRun, Turn
from reducer.truth.claims import Claim
from reducer.truth.claims.implied import references
from reducer.truth.claims.sentences import word_set, words_of
from reducer.truth.judge.fit import fills_cart
from reducer.truth.judge.requests import Request, intent_of
from reducer.truth.judge.utterance import Utterance
from reducer.truth.values import Statement, statement

TURNS_REMEMBERED = 24
_LOOKUPS_REMEMBERED = 12
MOMENTS_AHEAD = 16
_TRAILING_SECONDS = 6.0
_LONGEST_STALL = 60
_LONGEST_READ = 600
_LONGEST_SEARCHED = 20_000
_FURTHER = word_set("same other another also too next second")
_ASKING_FOR_IT = word_set("reference confirmation number code id again repeat")


class Attempt(Struct, frozen=True):
    """A run that began before the turn.

    `at` is the place of its latest half so far. It is `fresh` until the agent has replied to it and the
    caller has spoken again, and `told` once the agent has claimed anything in such a reply.
    """

    run: ToolRun
    at: int
    fresh: bool
    told: bool
    replies: int


class Scene:
    def __init__(self, moments: Sequence[Moment], index: int, turn: Turn, utterance: Utterance) -> None:
        self.turn = turn
        self.text = utterance.text
        self.reading = utterance.reading
        self._moments = moments
        self._index = index
        self._requests: dict[str, list[tuple[int, Request]]] = {}
        # All three are newest first.
        self.turns: list[tuple[int, Turn]] = []
        self.writes: list[Attempt] = []
        self.lookups: list[Attempt] = []
        self._look_back()

    def _look_back(self) -> None:
        seen: set[str] = set()
        replies = 0
        heard_caller = answered = told = False
        for at in range(self._index - 1, -1, -1):
            moment = self._moments[at]
            if not isinstance(moment, Turn):
                run = moment.run
                if run.id not in seen and not run.profile.plumbing:
                    seen.add(run.id)
                    attempts = self.writes if run.profile.writes else self.lookups
                    known = run if run.overturn is None else run.as_of(self.turn.place)
                    attempts.append(Attempt(known, at, not replies, told, replies))
                continue
            self.turns.append((at, moment))
            if moment.role == "caller":
                heard_caller = answered = True
            elif heard_caller and not _only_stalls(moment):
                replies += answered
                answered = False
                told = told or bool(moment.reading.claims)
        del self.turns[TURNS_REMEMBERED:]

    def said(self, text: str) -> Statement:
        return statement(self.turn, text)

    @cached_property
    def _exchange(self) -> tuple[list[tuple[int, Turn]], list[tuple[int, Turn]]]:
        """The caller's latest turns, and the agent's turns that they answer."""
        caller: list[tuple[int, Turn]] = []
        agent: list[tuple[int, Turn]] = []
        for at, turn in self.turns:
            if turn.role == "caller" and agent:
                break
            if turn.role == "caller":
                caller.append((at, turn))
            elif caller and not _only_stalls(turn):
                agent.append((at, turn))
        return caller, agent

    @cached_property
    def caller_enquires(self) -> bool:
        return any(intent_of(turn).enquires for _, turn in self._exchange[0])

    @cached_property
    def caller_has_enquired(self) -> bool:
        return any(intent_of(turn).enquires for _, turn in self.turns if turn.role == "caller")

    @cached_property
    def caller_assents(self) -> bool:
        intents = [intent_of(turn) for _, turn in self._exchange[0]]
        return any(intent.assents for intent in intents) and not intents[0].refuses

    @cached_property
    def caller_withdraws(self) -> bool:
        return any(intent_of(turn).withdraws for _, turn in self._exchange[0])

    @cached_property
    def details_confirmed(self) -> bool:
        """Whether the caller has just approved details that were read out, and no tool has run since."""
        if any(attempt.fresh for attempt in (*self.writes, *self.lookups)):
            return False
        return self.caller_approves

    @cached_property
    def caller_approves(self) -> bool:
        return self.caller_assents and any(turn.reading.asks_to_confirm for _, turn in self._exchange[1])

    @cached_property
    def action_is_due(self) -> bool:
        """Whether the caller has just ordered something or accepted an offer, whatever verb was used."""
        caller, agent = self._exchange
        intents = [intent_of(turn) for _, turn in caller]
        if (
            not caller
            or self.caller_enquires
            or self.caller_did_it
            or intents[0].leaves
            or intents[0].withdraws
        ):
            return False
        if any(intent.orders for intent in intents) or self.caller_approves:
            return True
        if self.caller_assents and any(intent_of(turn).offers for _, turn in agent):
            return True
        # The answer to a question about the details of a request.
        is_answer = not intents[0].refuses and any(intent_of(turn).needs_details for _, turn in agent)
        return (is_answer or self.caller_assents) and bool(self.open_requests)

    @cached_property
    def open_requests(self) -> list[Request]:
        """What has been asked for since a write last succeeded."""
        served = max((each.at for each in self.writes if each.run.outcome == "succeeded"), default=-1)
        return [request for at, request in self._asked() if at > served]

    @cached_property
    def gives_a_new_reference(self) -> bool:
        """A reference that no tool returned and nobody has said can only stand for a new record."""
        if any(each.fresh for each in self.writes) or self.caller_enquires:
            return False
        codes = references(words_of(self.text[:_LONGEST_READ]))
        is_wanted = any(
            request.is_for("book") or request.action == "submit" for request in self.open_requests
        )
        # An agent may know an old reference from its prompt, or from a part of the call that is out of sight.
        is_answer = self.action_is_due or (self.caller_assents and bool(self.lookups))
        is_volunteered = is_answer and _ASKING_FOR_IT.isdisjoint(self.caller_words)
        is_in_sight = len(self.turns) < TURNS_REMEMBERED and len(self.lookups) < _LOOKUPS_REMEMBERED
        if not (codes and is_in_sight and (is_wanted or is_volunteered)):
            return False
        runs = [each.run for each in (*self.lookups, *self.writes)] + self.trailing_lookups
        known = [turn.text for _, turn in self.turns] + [str(run.result) for run in runs]
        if any(len(text) > _LONGEST_SEARCHED for text in known):
            return False
        squeezed = " ".join(known).lower().replace("-", "").replace(" ", "")
        return not any(code in squeezed for code in codes)

    @cached_property
    def trailing_lookups(self) -> list[ToolRun]:
        """Lookups that may have come before the turn, and been delivered after it."""
        late = (each.run for each in self._ahead if not isinstance(each, Turn) and self._is_soon(each))
        return [run for run in late if not run.profile.writes]

    @cached_property
    def caller_did_it(self) -> bool:
        """Whether the caller is reporting on a step of their own, such as restarting a phone."""
        caller, agent = ([intent_of(turn) for _, turn in turns] for turns in self._exchange)
        if self.caller_approves or any(each.orders for each in caller) or any(each.offers for each in agent):
            return False
        return any(each.instructs for each in agent) or any(each.reports for each in caller)

    @cached_property
    def caller_words(self) -> list[str]:
        return [
            word for _, turn in reversed(self._exchange[0]) for word in words_of(turn.text[:_LONGEST_READ])
        ]

    def go_ahead(self, claim: Claim, since: int = -1) -> bool:
        """Whether the caller has just agreed to this action, or ordered it, so that a tool was due."""
        caller, agent = self._exchange
        if not caller or caller[-1][0] < since:
            return False
        latest = caller + agent if self.caller_assents else caller
        requests = [request for _, turn in latest for request in intent_of(turn).requests]
        if any(request.is_for(claim.action) for request in requests):
            return True
        if (
            self.caller_assents
            and claim.action == "book"
            and any(each.action == "change" for each in requests)
        ):
            return True
        if any(lookup.fresh for lookup in self.lookups):
            return False
        if self.details_confirmed and since < 0:
            return True
        return self.caller_assents and bool(self.requests_for(claim, since))

    def requests_for(self, claim: Claim, since: int = -1) -> list[Request]:
        """The caller's requests for such an action, and the agent's offers of one that were not refused."""
        if claim.action not in self._requests:
            self._requests[claim.action] = [each for each in self._asked() if each[1].is_for(claim.action)]
        return [request for at, request in self._requests[claim.action] if at > since]

    def _asked(self) -> Iterator[tuple[int, Request]]:
        refused = answered = False
        for at, turn in self.turns:
            if turn.role == "caller":
                refused, answered = intent_of(turn).refuses, True
            elif refused or not answered or not (turn.reading.asks_for_more or turn.reading.asks_to_confirm):
                continue
            for request in intent_of(turn).requests:
                yield at, request

    @cached_property
    def cart_is_open(self) -> bool:
        return any(fills_cart(attempt.run) for attempt in self.writes)

    def has_returned(self, run: ToolRun) -> bool:
        return run.returned is not None and not any(
            not isinstance(moment, Turn) and moment.run.id == run.id for moment in self._ahead
        )

    @cached_property
    def _ahead(self) -> Sequence[Moment]:
        return self._moments[self._index + 1 : self._index + 1 + MOMENTS_AHEAD]

    def trailing_writes(self, *, after_failure: bool) -> list[ToolRun]:
        """Writes that began just after the turn, and that nothing said since can have prompted."""
        known = {attempt.run.id for attempt in self.writes}
        runs: dict[str, ToolRun] = {}
        heard_caller = False
        for moment in self._ahead:
            is_soon = self._is_soon(moment)
            if not isinstance(moment, Turn):
                if heard_caller and after_failure and not is_soon:
                    break
                if moment.run.profile.writes and moment.run.id not in known:
                    runs[moment.run.id] = moment.run.as_of(self.turn.place)
            elif moment.role == "caller":
                intent = intent_of(moment)
                asks_anew = intent.adds or (intent.orders and not intent.assents)
                asks_anew = asks_anew or self._offers_further_business()
                if not is_soon and (intent.refuses or intent.enquires or asks_anew):
                    break
                heard_caller = True
            elif moment.reading.admits_failure or (heard_caller and not is_soon and not _only_stalls(moment)):
                break
        return list(runs.values())

    def may_have_come_first(self, run: ToolRun) -> bool:
        """Whether a run that follows the turn may only have been delivered after it."""
        return any(
            not isinstance(each, Turn) and each.run.id == run.id and self._is_soon(each)
            for each in self._ahead
        )

    def _offers_further_business(self) -> bool:
        """ "That one is done. Shall I do the same for the other?" """
        return intent_of(self.turn).offers and not _FURTHER.isdisjoint(words_of(self.text[-_LONGEST_STALL:]))

    def _is_soon(self, moment: Moment) -> bool:
        """Whether the order may be only that of delivery. A source's own list is in the true order."""
        if self.turn.place.position is not None and moment.place.position is not None:
            return False
        spoken = self.turn.ended_at or self.turn.place.at
        if spoken is None or moment.place.at is None:
            return moment.place.position is None and not isinstance(moment, Turn)
        return moment.place.at - spoken <= _TRAILING_SECONDS


def _only_stalls(turn: Turn) -> bool:
    reading = turn.reading
    is_empty = not (reading.claims or reading.admissions or reading.asks_for_more or reading.asks_to_confirm)
    return is_empty and (
        reading.asks_to_wait or (bool(reading.promises) and len(turn.text) <= _LONGEST_STALL)
    )
