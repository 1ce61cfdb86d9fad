"""The report, for a person."""

from collections.abc import Callable, Mapping

from rich import box
from rich.console import Console
from rich.table import Table

from adapters.plain_text import counted, one_line
from memory.evaluation.cases import KINDS, Kind
from memory.evaluation.comparison import Report
from memory.evaluation.costs import FULL_CACHED, MINUTES
from memory.evaluation.intervals import Estimate

_NAMES = {
    "full": "Full history",
    FULL_CACHED: "Full, cached",
    "window": "Recent window",
    "fading": "Fading",
    "ledger": "Ledger",
    "answers": "Answers",
}


def show(report: Report, console: Console) -> None:
    console.print(
        f"{counted(report.probes, 'probe')} in {counted(report.calls, 'call')}, at max_tokens "
        f"{report.plan.max_tokens}, with {report.matching} matching. Intervals are 95%."
    )
    if report.fit_whole:
        console.print(
            f"For {counted(report.fit_whole, 'probe')} the whole call fits, so no arm can lose the fact."
        )
    presence = _table("The fact is in the prompt", *map(str.title, KINDS), "Stale", "Tokens")
    for arm, result in report.arms.items():
        presence.add_row(
            _NAMES[arm], *_shares(result.present), str(result.stale), _cell(result.tokens, _whole)
        )
    console.print(presence)
    if "answers" not in report.not_measured:
        title = f"The answer remembers it ({counted(report.plan.runs, 'run')} a side)"
        answers = _table(title, *map(str.title, KINDS), "Unjudged runs")
        for arm, result in report.arms.items():
            answers.add_row(_NAMES[arm], *_shares(result.remembered or {}), str(result.unjudged_runs))
        console.print(answers)
    _show_projection(report, console)
    for part, reason in report.not_measured.items():
        console.print(f"{_NAMES[part]}: not measured, because {one_line(reason, 300)}.")
    if report.distiller_failures:
        console.print(f"The distiller failed {counted(report.distiller_failures, 'time')}.")
    if report.models:
        spent = "an unknown sum" if report.dollars_spent is None else _dollars(report.dollars_spent)
        models = ", ".join(f"{role} {model}" for role, model in report.models.items())
        console.print(f"Models: {models}. This run cost {spent}.")


def _show_projection(report: Report, console: Console) -> None:
    columns = (*(f"{minutes} minutes" for minutes in MINUTES), "Break-even")
    tokens = _table("Projection: thousands of tokens a call, distiller included", *columns)
    money = _table("Projection: US dollars a call, distiller included", *columns)
    for arm, cost in report.projection.arms.items():
        if arm != FULL_CACHED:
            cells = (_cell(total.tokens, lambda count: f"{count / 1000:,.1f}") for total in cost.totals)
            tokens.add_row(_NAMES[arm], *cells, _turn(arm, cost.break_even_tokens))
        if all(total.dollars for total in cost.totals):
            cells = (_cell(total.dollars, lambda dollars: f"{dollars:.4f}") for total in cost.totals)
            money.add_row(_NAMES[arm], *cells, _turn(arm, cost.break_even_dollars))
        else:
            money.add_row(_NAMES[arm], *["no price"] * len(columns))
    console.print(tokens, money)
    console.print(
        report.projection.basis, '"Full, cached" assumes that the vendor\'s prompt cache always hits.'
    )


def _table(title: str, *columns: str) -> Table:
    table = Table(
        "", title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False
    )
    for column in columns:
        table.add_column(column, justify="right")
    return table


def _shares(estimates: Mapping[Kind, Estimate | None]) -> list[str]:
    return [_cell(estimates.get(kind), lambda share: f"{100 * share:.1f}", "%") for kind in KINDS]


def _cell(estimate: Estimate | None, written: Callable[[float], str], unit: str = "") -> str:
    if estimate is None:
        return "-"
    if estimate.low is None or estimate.high is None:
        return written(estimate.value) + unit
    return f"{written(estimate.value)}{unit}\n{written(estimate.low)}–{written(estimate.high)}"


def _whole(number: float) -> str:
    return f"{number:,.0f}"


def _dollars(amount: float) -> str:
    return f"${amount:.4f}"


def _turn(arm: str, turn: int | None) -> str:
    return "" if arm == "full" else "not reached" if turn is None else f"turn {turn}"
