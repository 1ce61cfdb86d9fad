"""A call's requests to its model, as steps to walk through."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from console.frame.scales import round_top
from control_plane.log.reader import Stored
from reducer.events import ModelUsed, PromptSent
from reducer.prompts import PromptRecord
from reducer.usage import TALKER

_MOST_BARS = 120


@dataclass(frozen=True)
class ModelRequest:
    """A turn has several steps where the model calls tools. Steps and `number` count from 1."""

    number: int
    seq: int
    step: int
    at: float
    record: PromptRecord

    @property
    def label(self) -> str:
        return f"Turn {self.record.turn}" + (f", request {self.step}" if self.step > 1 else "")

    @property
    def query(self) -> str:
        return f"?turn={self.record.turn}" + (f"&step={self.step}" if self.step > 1 else "")


@dataclass(frozen=True)
class Chart:
    bars: list[ModelRequest]
    ticks: list[tuple[float, str]]


def requests_in(log: Sequence[Stored]) -> list[ModelRequest]:
    steps: Counter[int] = Counter()
    requests: list[ModelRequest] = []
    for seq, event, _ in log:
        if isinstance(event, PromptSent):
            steps[event.record.turn] += 1
            step = steps[event.record.turn]
            requests.append(ModelRequest(len(requests) + 1, seq, step, event.seen_at, event.record))
    return requests


def model_of(log: Sequence[Stored], request: ModelRequest) -> str | None:
    """A request's usage is logged straight after its record, unless nothing was billed."""
    event = next((stored.event for stored in log if stored.seq == request.seq + 1), None)
    return event.usage.model if isinstance(event, ModelUsed) and event.usage.role == TALKER else None


def nearest(requests: Sequence[ModelRequest], turn: int | None, step: int) -> ModelRequest:
    """The latest, if no turn is named."""
    if turn is None:
        return requests[-1]
    return min(requests, key=lambda each: (abs(each.record.turn - turn), abs(each.step - step)))


def chart_of(requests: Sequence[ModelRequest], chosen: ModelRequest) -> Chart:
    """Of a long call, evenly spaced requests, with the chosen one in its neighbour's place."""
    every = ceil(len(requests) / _MOST_BARS)
    groups = [requests[at : at + every] for at in range(0, len(requests), every)]
    bars = [chosen if group[0].number <= chosen.number <= group[-1].number else group[-1] for group in groups]
    top = round_top(max(each.record.tokens_full, each.record.tokens_sent) for each in requests)
    ticks = [(value, f"{value / 1000:g}k" if value >= 1000 else f"{value:g}") for value in (0, top / 2, top)]
    return Chart(bars, ticks)
