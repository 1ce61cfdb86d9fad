"""`sidecar connect`."""

from enum import StrEnum
from typing import Annotated

import typer

from sidecar_oracle.commands.options import Account, DataDir


class Platform(StrEnum):
    vapi = "vapi"
    retell = "retell"


def connect(
    platform: Annotated[Platform, typer.Argument(help="The platform.")],
    vendor_id: Annotated[
        str, typer.Argument(metavar="ID", help="The Vapi assistant's or Retell agent's id.")
    ],
    agent: Annotated[str, typer.Option(help="The Sidecar agent's id or name.")],
    apply: Annotated[bool, typer.Option("--apply", help="Make the changes.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Put back what was there.")] = False,
    account_webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL|none", help="The vendor account's own webhook, which its API does not show."
        ),
    ] = None,
    account: Account = "default",
    data_dir: DataDir = None,
) -> None:
    """Send a platform's webhooks here, and keep your own working. Only previews, unless told otherwise.

    The key is the agent's provider_api_key, or else VAPI_API_KEY or RETELL_API_KEY.
    """
    if apply and undo:
        raise typer.BadParameter("give --apply or --undo, not both")

    from sidecar_oracle.connecting import Order, carry_out
    from sidecar_oracle.deployment import Deployment, with_node

    step = "undo" if undo else "apply" if apply else "preview"
    order = Order(platform.value, vendor_id, account, agent, account_webhook)
    folder = Deployment.from_environment(data_dir).data_dir
    with_node(data_dir, lambda node: carry_out(node, folder, order, step))
