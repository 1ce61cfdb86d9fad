"""How long the console's list of calls and its overview take to render over many calls, through real HTTP.

    uv run python benchmarks/console_speed.py [--calls 100000] [--requests 20] [--target-ms 300]

The calls' rows and transcripts are made up and loaded in bulk, for four agents of one account, and are not
vacuumed. The baseline looks for the rare word with ILIKE in the same Postgres, which also checks the page's
answer. The exit status is 1 if any page misses the target at the 95th percentile.
"""

import argparse
import re
import sys
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
import uvloop
from rig import servers
from rig.bulk import Database, database_of, print_heading, timed
from rig.talk import RARE_WORD, load_calls
from rig.traffic import create_agent

PLATFORMS = ("vapi", "vapi", "retell", "generic")
PAGE_SIZE = 50


def lists(agent_id: str) -> dict[str, dict[str, str]]:
    today = datetime.now(UTC).date()
    return {
        "plain": {},
        "agent": {"agent": agent_id},
        "platform": {"platform": "retell"},
        "finding": {"finding": "dead_air"},
        "claim left standing": {"finding": "standing"},
        "score": {"score_from": "0.2", "score_to": "0.3"},
        "oldest version": {"version": "1"},
        "dates": {"since": str(today - timedelta(days=80)), "until": str(today - timedelta(days=70))},
        "label": {"label": "poorly"},
        "open call-backs": {"call_back": "open"},
        "live, of which there is none": {"status": "live"},
        "tests, likewise": {"test": "true"},
        "a filter that matches none": {"finding": "duplicate_write"},
        "rare word": {"q": RARE_WORD},
        "word in every call": {"q": "you"},
        "two words": {"q": "refund pizza"},
        "phrase": {"q": '"late fee"'},
        "common words, never said so": {"q": '"you thank"'},
        "common word, none filtered": {"q": "you", "finding": "duplicate_write"},
        "caller's number": {"q": "(202) 555-0142"},
    }


def scan_for_the_rare_word(database: Database) -> list[str]:
    rows = database.execute(
        "SELECT id::text FROM calls JOIN call_speech ON id = call_id WHERE speech ILIKE %s"
        " ORDER BY created_at DESC",
        [f"%{RARE_WORD}%"],
    )
    return [call_id for (call_id,) in rows][:PAGE_SIZE]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=20)
    parser.add_argument("--target-ms", type=float, default=300)
    options = parser.parse_args()

    with (
        servers.sidecar() as sidecar,
        database_of(sidecar) as database,
        httpx.Client(base_url=sidecar.url, timeout=60, trust_env=False) as browser,
    ):
        agent_ids = [uvloop.run(create_agent(sidecar.url, provider=each))["id"] for each in PLATFORMS]
        browser.post("/console/sign-in", data={"key": servers.API_KEY})

        def show(path: str, query: dict[str, str]) -> str:
            return browser.get(path, params=query).raise_for_status().text

        # The first request for a page compiles its templates, whatever the number of calls.
        show("/console", {})
        show("/console/calls", {})
        load_calls(database, options.calls, agent_ids)
        pages = {f"list: {name}": ("/console/calls", query) for name, query in lists(agent_ids[0]).items()}
        pages |= {f"overview: {days} days": ("/console", {"days": days}) for days in ("7", "14", "90")}
        pages["overview: one agent"] = ("/console", {"days": "90", "agent": agent_ids[0]})

        print_heading(options.calls)
        timed("baseline: rare word by ILIKE", 3, partial(scan_for_the_rare_word, database))
        tails = [timed(name, options.requests, partial(show, *page)) for name, page in pages.items()]
        listed = re.findall(r'<tr id="call-([^"]+)"', show("/console/calls", {"q": RARE_WORD}))
        if listed != (expected := scan_for_the_rare_word(database)):
            raise SystemExit(f"the search listed {listed}, and should have listed {expected}")
    return 0 if max(tails) <= options.target_ms else 1


if __name__ == "__main__":
    sys.exit(main())
