"""The whole comparison, from cases to a report."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from inference.embeddings import Encoder
from inference.models import Models
from inference.tokens import text_of
from memory.evaluation import costs
from memory.evaluation.arms import ARMS, Arm, Distilling, Prompter, Sent
from memory.evaluation.cases import KINDS, Case, Kind, Probe, caller_places
from memory.evaluation.intervals import Estimate, mean, share
from memory.evaluation.judging import ANSWERER, Verdict, run_once
from memory.evaluation.pieces import Piece, pieces_of
from reducer.ledger import Ledger
from reducer.usage import Usage

_REQUESTS_AT_ONCE = 4
_LONG_CALLS = 10
_LONG_CALLS_DISTILLED = 3


class Plan(Struct, frozen=True, kw_only=True):
    """`talker` is the agent's own model, whose prices are used."""

    max_tokens: int
    runs: int
    turns_per_minute: float
    talker: str


class Trial(Struct, frozen=True, kw_only=True):
    """One probe under one arm.

    `case` is a place in the report's `cases`, and `probe` one in that case's probes. `sent` is all of the
    prompt but the question. Reports of earlier releases have none of the three.
    """

    call: str
    question: str
    kind: Kind
    arm: Arm
    tokens: int
    present: bool
    stale: bool
    verdicts: list[Verdict]
    case: int | None = None
    probe: int | None = None
    sent: list[Piece] | None = None


class ArmResult(Struct, frozen=True, kw_only=True):
    """`stale` counts prompts that hold a corrected value without its correction."""

    present: dict[Kind, Estimate | None]
    remembered: dict[Kind, Estimate | None] | None
    unjudged_runs: int
    stale: int
    tokens: Estimate


class Projection(Struct, frozen=True, kw_only=True):
    basis: str
    arms: dict[str, costs.ArmCost]


class Report(Struct, frozen=True, kw_only=True):
    """`models` names those that were used. `dollars_spent` is what this run cost, where that is known."""

    plan: Plan
    calls: int
    probes: int
    fit_whole: int
    matching: str
    models: dict[str, str]
    arms: dict[Arm, ArmResult]
    not_measured: dict[str, str]
    distiller_failures: int
    projection: Projection
    dollars_spent: float | None
    trials: list[Trial]
    cases: list[Case] = []


@dataclass
class Comparison:
    plan: Plan
    models: Models
    encoder: Encoder | None
    _distillings: list[Distilling] = field(default_factory=list)
    _spent: list[Usage] = field(default_factory=list)
    _slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_REQUESTS_AT_ONCE))

    @property
    def is_judged(self) -> bool:
        return {ANSWERER, "judge"} <= self.models.roles

    async def run(self, cases: Sequence[Case], on_case: Callable[[], None] = lambda: None) -> Report:
        """Every case needs a probe and a turn of the caller's."""
        trials: list[Trial] = []
        for number, case in enumerate(cases):
            trials += await self._trials(number, case)
            on_case()
        not_measured = self._not_measured()
        trials = [trial for trial in trials if trial.arm not in not_measured]
        projection = await self._projection(cases, with_ledger="ledger" not in not_measured)
        by_arm = {arm: [trial for trial in trials if trial.arm == arm] for arm in ARMS}
        spent = [usage.cost for usage in self._spent + [u for each in self._distillings for u in each.usage]]
        roles = {"answerer": ANSWERER, "judge": "judge"} if self.is_judged else {}
        return Report(
            plan=self.plan,
            calls=len(cases),
            probes=len(by_arm["full"]),
            fit_whole=sum(
                a.tokens == b.tokens for a, b in zip(by_arm["full"], by_arm["fading"], strict=True)
            ),
            matching="semantic" if self.encoder else "lexical",
            models={
                name: endpoint.model
                for name, role in {**roles, "distiller": "distiller"}.items()
                for own, endpoint in self.models.endpoints.items()
                if own == role
            },
            arms={arm: _result(own, self.is_judged) for arm, own in by_arm.items() if own},
            not_measured=not_measured,
            distiller_failures=sum(len(each.failures) for each in self._distillings),
            projection=projection,
            dollars_spent=None if None in spent else sum(filter(None, spent)),
            trials=trials,
            cases=list(cases),
        )

    async def _trials(self, number: int, case: Case) -> list[Trial]:
        ledger: Ledger | None = None
        if distilling := self._distilling():
            for place in caller_places(case.messages):
                await distilling.after_turn(case.messages[: place + 1])
            ledger = distilling.ledger
        prompter = Prompter(self.plan.max_tokens, self.encoder)
        trials = []
        for place, probe in enumerate(case.probes):
            prompts = prompter.prompts([*case.messages, {"role": "user", "content": probe.question}], ledger)
            for arm, sent in prompts.items():
                trial = await self._trial(case, probe, arm, sent)
                pieces = pieces_of(sent.messages[:-1], case.messages)
                trials.append(replace(trial, case=number, probe=place, sent=pieces))
        return trials

    async def _trial(self, case: Case, probe: Probe, arm: Arm, sent: Sent) -> Trial:
        async def run() -> Verdict:
            async with self._slots:
                return await run_once(self.models, case, probe, sent.messages, self._spent)

        text = "\n".join(map(text_of, sent.messages[:-1]))
        return Trial(
            call=case.id,
            question=probe.question,
            kind=probe.kind,
            arm=arm,
            tokens=sent.tokens,
            present=probe.is_in(text),
            stale=probe.is_stale_in(text),
            verdicts=await asyncio.gather(*(run() for _ in range(self.plan.runs if self.is_judged else 0))),
        )

    def _distilling(self) -> Distilling | None:
        if "distiller" not in self.models.roles:
            return None
        self._distillings.append(Distilling(self.models))
        return self._distillings[-1]

    def _not_measured(self) -> dict[str, str]:
        reasons = {}
        if not self._distillings:
            reasons["ledger"] = "a model writes the ledger, and none is in use (SIDECAR_MODEL)"
        elif not any(each.answers for each in self._distillings):
            failures = [failure for each in self._distillings for failure in each.failures]
            reasons["ledger"] = (
                f"the distiller never answered: {failures[0]}"
                if failures
                else "no call is long enough to distil"
            )
        if not self.is_judged:
            reasons["answers"] = "answering and judging need a model, and none is in use (SIDECAR_MODEL)"
        return reasons

    async def _projection(self, cases: Sequence[Case], *, with_ledger: bool) -> Projection:
        plan = self.plan

        def price(input_tokens: int, output_tokens: int, cached: int) -> float | None:
            return self.models.prices(plan.talker, input_tokens, output_tokens, cached)

        turns = costs.turns_in(costs.MINUTES[-1], plan.turns_per_minute)
        calls = [
            await costs.steps(
                messages,
                Prompter(plan.max_tokens, self.encoder),
                self._distilling() if with_ledger else None,
                price,
            )
            for messages in costs.long_calls(
                cases, turns, _LONG_CALLS_DISTILLED if with_ledger else _LONG_CALLS
            )
        ]
        basis = (
            f"A projection from {len(calls)} long calls, cut or joined from the input, at an assumed "
            f"{plan.turns_per_minute:g} caller turns a minute and the list prices of {plan.talker}. "
            "Tokens are estimated, and leave out the system prompt, which is the same for every arm."
        )
        return Projection(basis=basis, arms=costs.summary(calls, plan.turns_per_minute))


def _result(trials: list[Trial], is_judged: bool) -> ArmResult:
    def remembered(kind: Kind) -> Estimate | None:
        rulings = (
            [verdict.remembers for verdict in trial.verdicts if verdict.remembers is not None]
            for trial in trials
            if trial.kind == kind
        )
        return share([fmean(runs) for runs in rulings if runs])

    return ArmResult(
        present={kind: share([trial.present for trial in trials if trial.kind == kind]) for kind in KINDS},
        remembered={kind: remembered(kind) for kind in KINDS} if is_judged else None,
        unjudged_runs=sum(verdict.remembers is None for trial in trials for verdict in trial.verdicts),
        stale=sum(trial.stale for trial in trials),
        tokens=mean([trial.tokens for trial in trials]),
    )
