"""The processes that are running, and whether they keep up."""

from collections.abc import Iterator

from control_plane.observability import standing
from control_plane.observability.processes import Role
from control_plane.storage.database import Database
from sidecar_oracle.doctor.check import Check

_STARTING_SECONDS = 30
_OVERDUE_SECONDS = 60
_FAILED_TRIES = 5
# A whisper perishes within seconds. A report's own delay is taken for skew, up to a query's time limit.
_SKEW_SECONDS = 5
_WITHOUT: dict[Role, tuple[str, str]] = {
    "api": ("No API node is running, so no call is heard.", "Start `sidecar api`."),
    "worker": (
        "No worker is running, so the oracle is off and no call is graded.",
        "Start `sidecar worker`.",
    ),
    "scheduler": (
        "No scheduler is running, so abandoned calls stay open, and retries and retention wait.",
        "Start `sidecar scheduler`, or a worker without --no-scheduler.",
    ),
}


async def checks(url: str) -> list[Check]:
    database = Database(url)
    try:
        running = await standing.running(database)
        return [*_running(running), *await _work(database)]
    finally:
        await database.close()


def clock(whose: str, ahead: float) -> Iterator[Check]:
    if abs(ahead) > _SKEW_SECONDS:
        yield Check(
            "wrong",
            f"{whose}'s clock is {abs(ahead):,.0f} s {'ahead of' if ahead > 0 else 'behind'} Postgres's, "
            "so whispers and signatures expire at the wrong time.",
            "Run NTP on both machines.",
        )


def _running(running: list[standing.Process]) -> Iterator[Check]:
    if not running:
        yield Check(
            "note", "Nothing is running.", "Start `sidecar serve`, or `sidecar api` and `sidecar worker`."
        )
        return
    is_starting = max(each.age_seconds for each in running) < _STARTING_SECONDS
    for role, (finding, cure) in _WITHOUT.items():
        if count := sum(role in each.roles for each in running):
            yield Check("ok", f"Running as {role}: {count}.")
        elif is_starting:
            yield Check(
                "note", finding, f"{cure} The others have only just started, so it may be on its way."
            )
        else:
            yield Check("wrong", finding, cure)
    for each in running:
        yield from clock(each.name, each.clock_ahead)


async def _work(database: Database) -> list[Check]:
    overdue = [
        Check(
            "wrong",
            f"Waiting {each.kind} jobs: {each.jobs:,}, the oldest for {each.oldest_seconds:,.0f} s.",
            "Check that workers and a scheduler use this Redis, and read their logs. If busy, add a worker.",
        )
        for each in await standing.backlog(database)
        if each.oldest_seconds > _OVERDUE_SECONDS
    ]
    failing = [
        Check(
            "note",
            f"Jobs of kind {kind} have been tried {_FAILED_TRIES} times or more: {count:,}.",
            f"Search the workers' logs for the call {call_id}.",
        )
        for kind, count, call_id in await database.run(
            "SELECT kind, count(*), min(call_id::text) FROM work WHERE attempts >= %(tries)s GROUP BY kind",
            {"tries": _FAILED_TRIES},
        )
    ]
    return (overdue or [Check("ok", "No work is overdue.")]) + failing
