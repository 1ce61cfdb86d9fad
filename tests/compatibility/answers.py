"""What the API says about an account's stored data, and how a later answer may differ."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta

_OWN = "account_id = %s"
_AGENTS = f"agent_id IN (SELECT id FROM agents WHERE {_OWN})"
_IDS = {
    "agent_id": f"id FROM agents WHERE {_OWN}",
    "agent_id version": f"agent_id, version FROM directives WHERE {_AGENTS}",
    "agent_id step_id": f"agent_id, id FROM optimizer_steps WHERE {_AGENTS}",
    "call_id": f"id FROM calls WHERE {_OWN}",
    "number_id": f"id FROM phone_numbers WHERE {_OWN}",
    "phone_call_id": f"id FROM phone_calls WHERE {_OWN}",
    "campaign_id": f"id FROM campaigns WHERE {_OWN}",
    "run_id": f"id FROM test_runs WHERE {_OWN}",
    "evaluation_id": f"id FROM memory_evaluations WHERE {_OWN}",
    "webhook_id": f"id FROM webhook_endpoints WHERE {_OWN}",
    "webhook_id delivery_id": "endpoint_id, id FROM webhook_deliveries"
    f" WHERE endpoint_id IN (SELECT id FROM webhook_endpoints WHERE {_OWN})",
}
# These tell of the release, the clock or a vendor, or write something new.
_NOT_STORED = re.compile(
    r"/(providers|agent-templates|available-numbers|retention/preview|compare|scenario|test-case|junit|v1/export)$"
)


def requests(server, account_id):
    """Every GET under /v1, for everything that the account has."""
    for route, operations in server.api.get("/openapi.json").json()["paths"].items():
        if "get" not in operations or not route.startswith("/v1/") or _NOT_STORED.search(route):
            continue
        names = re.findall(r"{(\w+)}", route)
        assert not names or " ".join(names) in _IDS, f"say in _IDS where the ids of {route} are"
        rows = server.sql(f"SELECT {_IDS[' '.join(names)]}", account_id) if names else [()]
        for row in rows:
            path = route.format_map(dict(zip(names, row, strict=True)))
            yield from _with_queries(server, account_id, path, operations["get"].get("parameters", ()))
    yield from (f"/v1/calls?q={words}" for words in ("thursday", "予約", "plums"))


def answer(api, request):
    response = api.get(request)
    kind = response.headers.get("content-type", "")
    if not response.is_success:
        return {"status": response.status_code}
    if kind.startswith("application/json"):
        return {"body": response.json()}
    if kind.startswith("text/csv"):
        return {"body": list(csv.DictReader(io.StringIO(response.text)))}
    return {"body": response.content.decode(errors="backslashreplace")}


def losses(old, new, place=""):
    """Where `new` no longer says what `old` did. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from losses(value, new[name], f"{place}.{name}")
            else:
                yield f"{place}.{name} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{place} had {len(old)} items, and has {len(new)}"
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from losses(*pair, f"{place}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{place} was {old!r:.200}, and is {new!r:.200}"


def _with_queries(server, account_id, path, parameters):
    """A period is named, since the default one moves with the clock."""
    taken = {each["name"]: each for each in parameters if each["in"] == "query"}
    today, days = datetime.now(UTC).date(), timedelta(days=30)
    query = [f"since={today - days}&until={today + days}"] if "since" in taken else []
    if path == "/v1/audit":
        # Reading these answers adds to it.
        return [f"{path}?limit=200&until={datetime.now(UTC) - timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}"]
    if taken.get("agent", {}).get("required") or path.endswith("/lift"):
        agents = server.sql(f"SELECT {_IDS['agent_id']}", account_id)
        return [f"{path}?{'&'.join([*query, f'agent={agent_id}'])}" for (agent_id,) in agents]
    return ["?".join([path, *query])]
