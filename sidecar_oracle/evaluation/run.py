"""One run of `sidecar eval memory`."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random

import msgspec
from rich.console import Console
from rich.progress import Progress

from adapters.files import Problem
from adapters.plain_text import counted, one_line
from inference.embeddings import Encoder, EncoderUnavailable, load_encoder
from inference.models import Models
from inference.prices import Prices
from memory.evaluation.cases import FEWEST_CALLER_TURNS, Case
from memory.evaluation.comparison import Comparison, Plan, Report
from sidecar_oracle.deployment import Deployment
from sidecar_oracle.evaluation.reading import read_cases
from sidecar_oracle.evaluation.storing import Destination, set_aside
from sidecar_oracle.evaluation.tables import show
from sidecar_oracle.private.errors import StartupError

# A model is asked hundreds of times for each call.
_CALLS_WITH_A_MODEL = 10


def run_evaluation(
    paths: Sequence[Path],
    plan: Plan,
    *,
    as_json: bool,
    calls: int | None,
    seed: int,
    anywhere: bool,
    use_model: bool,
    destination: Destination | None = None,
) -> int:
    """The exit status: 2 if some input was unreadable, none was usable, or the run could not be stored."""
    errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    settings = Deployment.from_environment(None).settings
    read = list(read_cases(paths, seed, anywhere=anywhere))
    problems = [item for item in read if isinstance(item, Problem)]
    for problem in problems:
        errors.print(one_line(str(problem), 400))
    cases = [item for item in read if isinstance(item, Case) and item.probes]
    if skipped := len(read) - len(problems) - len(cases):
        errors.print(
            f"Left out {counted(skipped, 'call')} with no probes or under {FEWEST_CALLER_TURNS} caller turns."
        )
    if not cases:
        errors.print("There is no call to measure.")
        return 2

    models = settings.models() if use_model else Models({}, Prices.load(settings.model_prices))
    limit = calls or (_CALLS_WITH_A_MODEL if models.roles else len(cases))
    if limit < len(cases):
        errors.print(f"Using {limit:,} of {len(cases):,} calls, picked at random. --calls sets how many.")
        cases = Random(seed).sample(cases, limit)
    encoder: Encoder | None = None
    try:
        encoder = load_encoder(settings.embedding_model)
    except EncoderUnavailable as error:
        errors.print(one_line(f"Fading matches by words alone: {error}", 400))

    report = asyncio.run(_compare(Comparison(plan, models, encoder), cases, errors))
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    else:
        show(report, Console(markup=False, highlight=False, emoji=False))
    if destination is not None:
        try:
            errors.print(f"Stored. See it at {destination.store(report)}")
        except StartupError as error:
            errors.print(one_line(f"The run was not stored: {error}", 400))
            if not as_json:
                errors.print(f"It is in {set_aside(report)}, which the console's Memory page can upload.")
            return 2
    return 2 if problems else 0


async def _compare(comparison: Comparison, cases: list[Case], errors: Console) -> Report:
    try:
        with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
            task = progress.add_task("Measuring", total=len(cases) + 1)
            return await comparison.run(cases, lambda: progress.advance(task))
    finally:
        await comparison.models.close()
