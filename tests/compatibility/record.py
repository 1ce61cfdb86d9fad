"""Record this tree as a release that later ones must stay compatible with.

uv run python -m tests.compatibility.record [--replace]
"""

import argparse
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from sidecar_oracle.private.servers import private_postgres, private_redis
from tests.compatibility import answers, client_names, commands
from tests.compatibility.filling import Filler
from tests.compatibility.releases import Release, query, row_counts
from tests.compatibility.setting import PUBLIC_URL, StandIns
from tests.support.server import API_KEY, Process, Server, new_account
from tests.support.waiting import eventually

_BUSY = """
SELECT 'a job' FROM work
UNION SELECT 'a whisper' FROM outbox
UNION SELECT 'a live call' FROM calls WHERE status = 'live'
UNION SELECT 'a delivery' FROM webhook_deliveries WHERE status = 'pending'
UNION SELECT 'a recording' FROM recording_pickups WHERE call_sid IN (SELECT provider_call_id FROM calls)
UNION SELECT kind FROM errands WHERE kind <> 'trial'
"""


def record(*, may_replace):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        url = stack.enter_context(private_postgres(folder / "servers")).url
        redis = stack.enter_context(private_redis(folder / "servers"))
        stand_ins = stack.enter_context(StandIns())
        settings = stand_ins.settings(url) | {"redis_url": redis.url}
        server = stack.enter_context(Server(folder, "api", **settings))
        [(schema,)] = query(url, "SELECT version_num FROM alembic_version")
        release = Release(schema)
        if release.folder.exists() and not may_replace:
            sys.exit(f"{release.folder} exists. If that schema was never released, pass --replace.")
        stand_ins.twilio.proxy[PUBLIC_URL] = server.url

        [(account_id,)] = query(url, "SELECT id FROM accounts")
        busy = new_account(server)
        with Process("worker", folder=folder, **settings) as worker:
            try:
                Filler(server, stand_ins).finished_things()
                carried = Filler(busy, stand_ins).things_to_carry_on()
                _settle(url)
            finally:
                print(server.output, worker.output, sep="", file=sys.stderr)
        link = re.search(r"/console/sign-in/\S+", server.run("keys", "link").stdout)[0]
        given = {
            request: answers.answer(server.api, request) for request in answers.requests(server, account_id)
        }
        openapi = server.api.get("/openapi.json").json()
        Filler(busy, stand_ins).unfinished_things(carried)
        server.kill()

        if empty := [table for table, count in row_counts(url).items() if not count]:
            sys.exit(f"Nothing was stored in {', '.join(empty)}: add to tests/compatibility/filling.py.")
        release.dump(url)
    release.write("answers", {request: each for request, each in given.items() if "body" in each})
    release.write("access", carried | {"key": API_KEY, "busy_key": busy.key, "link": link})
    release.write("openapi", openapi)
    release.write("commands", commands.describe())
    release.write("client", client_names.describe())
    print(f"Recorded {release.folder}")


def _settle(url):
    try:
        eventually(lambda: not query(url, _BUSY), timeout=120)
    except AssertionError:
        sys.exit(f"The server is still busy with {query(url, _BUSY)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Record stored data and interfaces for the compatibility tests."
    )
    parser.add_argument("--replace", action="store_true", help="overwrite this schema's record")
    record(may_replace=parser.parse_args().replace)
