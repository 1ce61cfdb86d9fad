"""Metering a model's use that belongs to an agent but to none of its calls."""

import msgspec

from control_plane.agents.agent import Agent
from control_plane.log.commit_statement import ADD_TO_USAGE
from control_plane.log.projection import countable
from control_plane.storage.database import Database
from reducer.usage import Usage


async def meter(database: Database, agent: Agent, usage: Usage) -> None:
    await database.run(
        """
        INSERT INTO model_usage AS sums (
            agent_id, day, role, model, calls, unpriced, estimated,
            input_tokens, cached_input_tokens, output_tokens, cost)
        VALUES (%(agent)s, (now() AT TIME ZONE 'UTC')::date, %(role)s, %(model)s, 1,
            (%(cost)s::numeric IS NULL)::int, %(estimated)s::int,
            %(input_tokens)s, %(cached_input_tokens)s, %(output_tokens)s, coalesce(%(cost)s::numeric, 0))
        ON CONFLICT (agent_id, day, role, model) DO UPDATE SET """
        + ADD_TO_USAGE,
        {"agent": agent.id, **msgspec.structs.asdict(countable(usage))},
    )
