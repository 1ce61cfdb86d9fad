"""From sending a turn's webhook until it is in the call's page, or in the list of calls, in real Chromium.

    uv run python benchmarks/console_live.py [--events 100] [--turns 0 500 2000] [--target-ms 250]

`sidecar serve` with its private servers and the browser share this machine, and so its clock. The baseline
is a bare FastAPI route that stores nothing and sends the words on as a server-sent event. The exit status is
1 if any event misses the target.
"""

import argparse
import random
import shutil
import sys
import time
from typing import Any

import httpx
from playwright.sync_api import Page, sync_playwright
from rig import servers
from rig.traffic import percentile

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
WARM_UP_EVENTS = 2
TURNS_IN_A_WEBHOOK = 100

WATCH_FOR = """words => {
    const main = document.querySelector("main");
    window.seen = new Promise((resolve) => {
        new MutationObserver((changes, observer) => {
            if (!main.textContent.includes(words)) return;
            observer.disconnect();
            resolve(Date.now());
        }).observe(main, { childList: true, characterData: true, subtree: true });
    });
}"""


def turn(number: int, text: str | None = None) -> list[dict[str, Any]]:
    """Every twentieth turn follows a booking, and one booking in five has failed."""
    role = "agent" if number % 2 else "caller"
    if text or number % 20 != 19:
        return [{"type": "speech", "role": role, "text": text or f"Is Thursday the {number} a good day?"}]
    run = {"tool_call_id": f"t{number}", "name": "book_appointment"}
    return [
        {"type": "tool.called", **run, "arguments": {"slot": number}},
        {"type": "tool.returned", **run, "result": {"ok": number % 100 != 19}},
        {"type": "speech", "role": role, "text": "You're booked for Thursday."},
    ]


def send(client: httpx.Client, hook: str, events: list[dict[str, Any]], call_id: str = "watched") -> None:
    client.post(hook, json={"call_id": call_id, "events": events}).raise_for_status()


def measure(
    page: Page, client: httpx.Client, hook: str, events: int, *, new_calls: bool = False
) -> list[float]:
    """With `new_calls`, each turn begins a call whose id is its words."""
    chance = random.Random(0)
    timings = []
    for number in range(WARM_UP_EVENTS + events):
        words = f"This is timed turn {number}."
        page.evaluate(WATCH_FOR, words)
        # At random, so that sending does not fall into step with the server's polling.
        time.sleep(chance.uniform(0.1, 0.3))
        sent_at = time.time()
        send(client, hook, turn(number, words), words if new_calls else "watched")
        timings.append(page.evaluate("window.seen") - 1000 * sent_at)
    return timings[WARM_UP_EVENTS:]


def open_call(page: Page, client: httpx.Client, url: str, turns: int) -> str:
    """Show a live call that has had that many turns, and give its webhook's address."""
    agent = client.post(f"{url}/v1/agents", json={"name": "Watched", "provider": "generic"}).json()
    hook: str = agent["webhook_url"]
    send(client, hook, [{"type": "call.started"}])
    for first in range(0, turns, TURNS_IN_A_WEBHOOK):
        numbers = range(first, min(first + TURNS_IN_A_WEBHOOK, turns))
        send(client, hook, [event for number in numbers for event in turn(number)])
    [call] = client.get(f"{url}/v1/calls", params={"agent": agent["id"]}).json()["data"]
    page.goto(f"{url}/console/calls/{call['id']}")
    return hook


def show(name: str, timings: list[float]) -> None:
    print(f"{name:<28}{percentile(timings, 50):>8.0f}{percentile(timings, 95):>8.0f}{max(timings):>8.0f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100)
    parser.add_argument("--turns", type=int, nargs="+", default=[0, 500, 2000])
    parser.add_argument("--target-ms", type=float, default=250)
    options = parser.parse_args()
    if (browser := next(filter(None, map(shutil.which, BROWSERS)), None)) is None:
        raise SystemExit("there is no chromium or google-chrome on PATH")

    print(f"{options.events} events for each row")
    print(f"{'ms':<28}{'p50':>8}{'p95':>8}{'max':>8}")
    slowest = 0.0
    client = httpx.Client(headers=servers.AUTHORIZATION, timeout=60, trust_env=False)
    with client, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=["--disable-gpu"]).new_page()
        with servers.bare("bare_page") as bare:
            page.goto(bare.url)
            show("baseline: bare stream", measure(page, client, f"{bare.url}/hook", options.events))
            page.goto("about:blank")
        with servers.sidecar(embedding_model="none") as sidecar:
            page.request.post(f"{sidecar.url}/console/sign-in", form={"key": servers.API_KEY})
            time.sleep(3)  # The worker is still importing.
            for turns in options.turns:
                hook = open_call(page, client, sidecar.url, turns)
                timings = measure(page, client, hook, options.events)
                show(f"a call, after {turns} turns", timings)
                slowest = max(slowest, *timings)
            page.goto(f"{sidecar.url}/console/calls")
            timings = measure(page, client, hook, options.events, new_calls=True)
            show("a new call in the list", timings)
            slowest = max(slowest, *timings)
    return 0 if slowest <= options.target_ms else 1


if __name__ == "__main__":
    sys.exit(main())
