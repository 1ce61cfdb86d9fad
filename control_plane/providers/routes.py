"""/v1/providers"""

from typing import Any

import msgspec
from fastapi import APIRouter
from pydantic import BaseModel

from adapters.capabilities import Basis
from adapters.registry import ADAPTERS
from control_plane.web.dependencies import AccountId, Page

router = APIRouter(tags=["providers"])


class CellView(BaseModel):
    supported: bool
    how: str | None
    basis: Basis


class ProviderView(BaseModel):
    """`options` is the JSON Schema of an agent's `provider_options`. `guide` says how to connect it."""

    id: str
    name: str
    title: str
    capabilities: dict[str, CellView]
    options: dict[str, Any]
    guide: dict[str, Any]


@router.get("/v1/providers")
async def list_providers(account_id: AccountId) -> Page[ProviderView]:
    providers = [
        ProviderView(
            id=name,
            name=name,
            title=adapter.capabilities.title,
            capabilities={
                feature: CellView(supported=cell.how is not None, how=cell.how, basis=cell.basis)
                for feature, cell in msgspec.structs.asdict(adapter.capabilities.features).items()
            },
            options=msgspec.json.schema(adapter.options_type),
            guide=msgspec.to_builtins(adapter.guide),
        )
        for name, adapter in ADAPTERS.items()
    ]
    return Page(data=providers, next_cursor=None)
