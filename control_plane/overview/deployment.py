"""What a deployment lacks, as both `sidecar doctor` and the console tell it. No model is asked."""

from uuid import UUID

from control_plane.settings import Settings
from control_plane.storage.database import Database
from inference.models import Models, Role

NEED_NO_MODEL = "Truth checks, reflexes, fading memory and deterministic scores need none."

_OVERDUE_SECONDS = 60
_OFF_WITHOUT: dict[Role, str] = {
    "oracle": "the oracle's coaching",
    "distiller": "facts distilled by a model",
    "judge": "judged calls, and judged answers in `sidecar eval memory`",
    "critic": "proposed directives, and drafts of agents and scenarios",
    "caller": "test callers that have no script",
}


def off_for_want_of_a_model(models: Models) -> dict[Role, str]:
    return {role: part for role, part in _OFF_WITHOUT.items() if role not in models.roles}


def unpriced_models(models: Models) -> list[str]:
    names = dict.fromkeys(endpoint.model for endpoint in models.endpoints.values())
    return [name for name in names if models.prices.find(name) is None]


def has_https_address(settings: Settings) -> bool:
    return (settings.public_url or "").startswith("https://")


async def overdue_jobs(database: Database, account_id: UUID | None = None) -> int:
    """Those of ended calls that have waited for over a minute, in one account or in all."""
    [(overdue,)] = await database.run(
        "SELECT count(*) FROM work JOIN calls ON id = call_id"
        " WHERE status = 'ended' AND updated_at < now() - make_interval(secs => %(seconds)s)"
        " AND (leased_until IS NULL OR leased_until < now())"
        " AND account_id = coalesce(%(account)s::uuid, account_id)",
        {"seconds": _OVERDUE_SECONDS, "account": account_id},
    )
    return int(overdue)
