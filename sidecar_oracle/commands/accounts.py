"""`sidecar accounts`."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from sidecar_oracle.commands.options import DataDir

if TYPE_CHECKING:
    from control_plane.node import Node

app = typer.Typer(no_args_is_help=True, help="List accounts and set their rate limits.")

_FORMS = "So many a second on each node, `none` for no limit, or `default` for the deployment's."


@app.command("list")
def list_accounts(data_dir: DataDir = None) -> None:
    """One line for each account: id, name, and its limits on events and on API requests."""
    from control_plane.admission.store import every_account
    from sidecar_oracle.deployment import with_node

    for account in with_node(data_dir, lambda node: every_account(node.database)):
        events, requests = _shown(account["events_per_second"]), _shown(account["requests_per_second"])
        typer.echo(f"{account['id']}\t{account['name']}\tevents: {events}\trequests: {requests}")


@app.command()
def limit(
    account: Annotated[str, typer.Argument(help="The account's name.")],
    events: Annotated[str | None, typer.Option(metavar="RATE", help=f"Webhooks and frames. {_FORMS}")] = None,
    requests: Annotated[str | None, typer.Option(metavar="RATE", help=f"API and console. {_FORMS}")] = None,
    data_dir: DataDir = None,
) -> None:
    """Set an account's rate limits. Running nodes follow within a few seconds."""
    from control_plane.admission.store import set_rates
    from control_plane.audit_trail.commands import record_command
    from sidecar_oracle.deployment import with_node
    from sidecar_oracle.names import named_account

    given = {"events": events, "requests": requests}
    rates = {f"{kind}_per_second": _rate(kind, text) for kind, text in given.items() if text is not None}
    if not rates:
        raise typer.BadParameter("give --events, --requests or both")

    async def change(node: "Node") -> None:
        account_id = await named_account(node, account)
        await set_rates(node.database, account_id, rates)
        await record_command(node.database, account_id, "account.change", fields=list(rates))

    with_node(data_dir, change)
    typer.echo("Set.")


def _rate(kind: str, text: str) -> float | None:
    from control_plane.admission.settings import SLOWEST_RATE

    if text == "default":
        return None
    try:
        rate = math.inf if text == "none" else float(text)
    except ValueError:
        rate = math.nan
    if not rate >= SLOWEST_RATE:
        raise typer.BadParameter(
            f"must be a number from {SLOWEST_RATE} up, none or default", param_hint=f"--{kind}"
        )
    return rate


def _shown(rate: float | None) -> str:
    return "default" if rate is None else "none" if rate == math.inf else f"{rate:g}/s"
