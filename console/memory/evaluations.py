"""/console/memory/evaluations/{id}: a run's summary, and each of its questions."""

import asyncio
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import Field

from console.frame.page import PageDep
from console.frame.query import Filters
from console.memory.probes import Question, evidence_of, marked, questions_of
from control_plane.memory_evaluations.routes import NOUN, Store
from control_plane.memory_evaluations.views import EvaluationView
from control_plane.web.dependencies import found
from memory.evaluation.arms import Arm
from memory.evaluation.cases import Kind
from memory.evaluation.comparison import Report

router = APIRouter(prefix="/console/memory/evaluations")

_QUESTIONS_A_PAGE = 50


@dataclass(frozen=True)
class Run:
    view: EvaluationView
    report: Report
    questions: list[Question]

    @property
    def path(self) -> str:
        return f"{router.prefix}/{self.view.id}"


class Narrowing(Filters):
    """`cursor` is the number of the last question on the page before."""

    kind: Kind | None = None
    missed_by: Arm | None = None
    cursor: int = Field(default=0, ge=0)

    def of(self, questions: list[Question]) -> list[Question]:
        return [
            each
            for each in questions
            if self.kind in (None, each.asked.kind)
            and (
                self.missed_by is None
                or (self.missed_by in each.outcomes and each.outcomes[self.missed_by].is_miss)
            )
        ]


async def _own_run(store: Store, evaluation_id: UUID) -> Run:
    view, stored = found(await store.get(evaluation_id), NOUN)
    report = await asyncio.to_thread(msgspec.json.decode, stored, type=Report)
    return Run(view, report, await asyncio.to_thread(questions_of, report))


OwnRun = Annotated[Run, Depends(_own_run)]
Narrowed = Annotated[Narrowing, Query()]


@router.get("/{evaluation_id}")
async def run_page(page: PageDep, run: OwnRun, narrowing: Narrowed) -> Response:
    matching = narrowing.of(run.questions)
    left = [each for each in matching if each.number > narrowing.cursor]
    shown = left[:_QUESTIONS_A_PAGE]
    return await page.show(
        "memory/evaluation.html",
        run=run,
        narrowing=narrowing,
        questions=shown,
        matching=len(matching),
        next_cursor=shown[-1].number if len(left) > len(shown) else None,
    )


@router.get("/{evaluation_id}/questions/{number}")
async def question_page(
    page: PageDep, run: OwnRun, number: Annotated[int, Path(ge=1)], narrowing: Narrowed
) -> Response:
    question = found(next(iter(run.questions[number - 1 : number]), None), "question")
    numbers = [each.number for each in narrowing.of(run.questions)]
    return await page.show(
        "memory/question.html",
        run=run,
        question=question,
        evidence=await asyncio.to_thread(evidence_of, run.report, question),
        previous=max((each for each in numbers if each < number), default=None),
        following=min((each for each in numbers if each > number), default=None),
        marked=marked,
    )
