"""How often the judge gave the label that a person did."""

from collections import Counter, defaultdict
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Text, column, func, select, true

from control_plane.grading.selection import Selection
from control_plane.storage.database import Database
from control_plane.storage.tables import calls
from grading.ssr.table import LABELS
from reducer.judgement import Label

# How many times the judge gave the first label and a person the second.
Pairs = Counter[tuple[Label, Label]]

_FIELDS = ("version", "model", "criterion", "judge", "person")


class Agreement(BaseModel):
    """`confusion` counts by the judge's label and then the person's. With no labels the shares are null."""

    labels: int
    exact: float | None
    within_one: float | None
    confusion: dict[Label, dict[Label, int]]


class JudgeAgreement(Agreement):
    version: str
    model: str


class AgreementReport(Agreement):
    """A label counts once for each version and model that judged its call."""

    by_version: list[JudgeAgreement]


async def agreement(database: Database, account_id: UUID, selection: Selection) -> AgreementReport:
    """Over overall labels and those of criteria, or over one criterion's if the selection names it."""
    reviews = (
        func.jsonb_to_recordset(calls.c.label_reviews)
        .table_valued(*(column(name, Text) for name in _FIELDS))
        .render_derived(with_types=True)
    )
    counted = (reviews.c.version, reviews.c.model, reviews.c.judge, reviews.c.person)
    query = (
        select(*counted, func.count())
        .join_from(calls, reviews, true())
        .where(selection.within(account_id), calls.c.label_reviews.is_not(None))
    )
    if selection.criterion is not None:
        query = query.where(reviews.c.criterion == selection.criterion)
    by_judge: defaultdict[tuple[str, str], Pairs] = defaultdict(Counter)
    async with database.transaction() as connection:
        for version, model, judge, person, count in await connection.execute(query.group_by(*counted)):
            by_judge[version, model][judge, person] = count
    return AgreementReport(
        **dict(_agreement(sum(by_judge.values(), Counter()))),
        by_version=[
            JudgeAgreement(version=version, model=model, **dict(_agreement(by_judge[version, model])))
            for version, model in sorted(by_judge)
        ],
    )


def _agreement(pairs: Pairs) -> Agreement:
    def share_within(steps: int) -> float | None:
        near = (
            n for (one, other), n in pairs.items() if abs(LABELS.index(one) - LABELS.index(other)) <= steps
        )
        return sum(near) / pairs.total() if pairs else None

    return Agreement(
        labels=pairs.total(),
        exact=share_within(0),
        within_one=share_within(1),
        confusion={judge: {person: pairs[judge, person] for person in LABELS} for judge in LABELS},
    )
