"""What a page's address may say. A form sends its empty fields too, and those mean "any"."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends
from pydantic import BaseModel, Field, model_validator

from control_plane.agents.agent import Agent
from control_plane.paging import Position
from control_plane.web.dependencies import AccountId, NodeDep, found

_PAGE = 1000

Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(9000, 1, 1))]


class Filters(BaseModel):
    """The base of a page's query parameters, taken as `Annotated[Subclass, Query()]`."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        cleaned = {
            name: value.replace("\0", "").strip() if isinstance(value, str) else value
            for name, value in given.items()
        }
        return {name: value for name, value in cleaned.items() if value != ""}


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def end_of(day: date, zone: tzinfo) -> datetime:
    return start_of(day + timedelta(days=1), zone)


@dataclass(frozen=True)
class Roster:
    """An account's agents, by name."""

    agents: dict[UUID, Agent]

    def name_of(self, agent_id: UUID) -> str:
        return agent.definition.name if (agent := self.agents.get(agent_id)) else "Deleted agent"

    def choices(self) -> list[tuple[UUID, str]]:
        return [(agent.id, agent.definition.name) for agent in self.agents.values()]

    def chosen(self, agent_id: UUID | None) -> Agent | None:
        return None if agent_id is None else found(self.agents.get(agent_id), "agent")


async def _roster(node: NodeDep, account_id: AccountId) -> Roster:
    agents = batch = await node.agents.page(account_id, None, _PAGE)
    while len(batch) == _PAGE:
        batch = await node.agents.page(account_id, Position.of(batch[-1]), _PAGE)
        agents = agents + batch
    return Roster(
        {agent.id: agent for agent in sorted(agents, key=lambda each: each.definition.name.casefold())}
    )


RosterDep = Annotated[Roster, Depends(_roster)]
