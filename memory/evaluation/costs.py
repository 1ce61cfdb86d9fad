"""What a long call costs under each arm. It is a projection: real turns, an assumed pace and list prices."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, cycle, islice
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from inference.tokens import message_tokens
from memory.evaluation.arms import Distilling, Prompter
from memory.evaluation.cases import Case, Messages
from memory.evaluation.intervals import Estimate, mean

MINUTES = (10, 15, 20)
FULL_CACHED = "full_cached"

# OpenAI's shortest cached prefix.
_LEAST_CACHED = 1024

# From input, output and cached input tokens to dollars, or None if the price is unknown.
Pricing = Callable[[int, int, int], float | None]


class Step(NamedTuple):
    tokens: float
    dollars: float | None


class Total(Struct, frozen=True):
    minutes: int
    turns: int
    tokens: Estimate
    dollars: Estimate | None


class ArmCost(Struct, frozen=True):
    """A break-even turn is the first from which the arm stays cheaper than the full history, if any."""

    totals: list[Total]
    break_even_tokens: int | None
    break_even_dollars: int | None


def long_calls(cases: Sequence[Case], turns: int, count: int) -> Iterator[Messages]:
    """Calls of `turns` caller turns, from different starts. Shorter calls are joined end to end."""
    for start in range(0, len(cases), -(-len(cases) // count)):
        messages: Messages = []
        taken = 0
        for message in (each for case in islice(cycle(cases), start, None) for each in case.messages):
            taken += message.get("role") == "user"
            if taken > turns:
                break
            if message.get("role") not in ("system", "developer"):
                messages.append(message)
        yield messages


async def steps(
    messages: Messages, prompter: Prompter, distilling: Distilling | None, price: Pricing
) -> dict[str, list[Step]]:
    """For each arm, what each caller turn costs: every request that answers it, and the distiller."""
    costs: dict[str, list[list[Step]]] = defaultdict(list)
    turn = previous = 0
    for place, message in enumerate(messages):
        if message.get("role") == "user":
            turn += 1
            for arm in ("full", FULL_CACHED, "window", "fading", *(["ledger"] if distilling else [])):
                costs[arm].append([])
            if distilling:
                known = len(distilling.usage)
                await distilling.after_turn(messages[: place + 1])
                for usage in distilling.usage[known:]:
                    costs["ledger"][-1].append(Step(usage.input_tokens + usage.output_tokens, usage.cost))
        elif message.get("role") == "assistant" and turn:
            output = message_tokens(message)
            prompts = prompter.prompts(messages[:place], distilling.ledger if distilling else None)
            for arm, sent in prompts.items():
                costs[arm][-1].append(Step(sent.tokens + output, price(sent.tokens, output, 0)))
            whole = prompts["full"].tokens
            cached = previous if previous >= _LEAST_CACHED else 0
            costs[FULL_CACHED][-1].append(Step(whole + output, price(whole, output, cached)))
            previous = whole
    return {arm: [_added(parts) for parts in turns] for arm, turns in costs.items()}


def summary(calls: Sequence[dict[str, list[Step]]], turns_per_minute: float) -> dict[str, ArmCost]:
    full = [call["full"] for call in calls]
    costs = {}
    for arm in calls[0]:
        own = [call[arm] for call in calls]
        totals = []
        for minutes in MINUTES:
            turns = turns_in(minutes, turns_per_minute)
            sums = [_added(call[:turns]) for call in own]
            dollars = [each.dollars for each in sums if each.dollars is not None]
            tokens = mean([each.tokens for each in sums])
            totals.append(Total(minutes, turns, tokens, mean(dollars) if len(dollars) == len(sums) else None))
        is_priced = all(step.dollars is not None for call in own + full for step in call)
        costs[arm] = ArmCost(
            totals,
            _break_even(own, full, lambda step: step.tokens),
            _break_even(own, full, lambda step: step.dollars or 0.0) if is_priced else None,
        )
    return costs


def turns_in(minutes: int, turns_per_minute: float) -> int:
    return round(minutes * turns_per_minute)


def _added(parts: Sequence[Step]) -> Step:
    dollars = [part.dollars for part in parts if part.dollars is not None]
    return Step(sum(part.tokens for part in parts), sum(dollars) if len(dollars) == len(parts) else None)


def _break_even(
    own: list[list[Step]], full: list[list[Step]], measure: Callable[[Step], float]
) -> int | None:
    def running(calls: list[list[Step]]) -> Iterator[float]:
        return accumulate(fmean(map(measure, turn)) for turn in zip(*calls, strict=True))

    first = None
    for turn, (ours, theirs) in enumerate(zip(running(own), running(full), strict=True), 1):
        first = (first or turn) if ours < theirs else None
    return first
