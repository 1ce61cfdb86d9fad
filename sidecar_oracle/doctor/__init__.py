"""`sidecar doctor`: what is wrong with a deployment, and the cure. It starts nothing and changes nothing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sidecar_oracle.deployment import joined
from sidecar_oracle.doctor import broker, database, machine, models, settings
from sidecar_oracle.doctor.check import Check
from sidecar_oracle.private.errors import StartupError


def examine(data_dir: Path | None) -> bool:
    """Print each check. False if any is wrong."""
    is_well = True
    for check in _checks(data_dir):
        print(f"{check.verdict:>5}  {check.finding}", flush=True)
        if check.cure:
            print(f"{'':7}{check.cure}", flush=True)
        is_well &= check.verdict != "wrong"
    return is_well


def _checks(data_dir: Path | None) -> Iterator[Check]:
    # First, since a misspelt name is often why the rest are invalid.
    yield from settings.unknown_variables()
    try:
        deployment = joined(data_dir)
    except StartupError as error:
        yield Check("wrong", str(error), "Correct that, and run this again for the other checks.")
        return
    yield from settings.checks(deployment.settings)
    yield from machine.checks(deployment)
    # Each may wait for a server that does not answer.
    with ThreadPoolExecutor() as pool:
        for checks in pool.map(lambda part: list(part.checks(deployment)), (database, broker, models)):
            yield from checks
