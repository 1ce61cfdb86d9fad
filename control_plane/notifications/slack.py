"""A message as a Slack incoming webhook takes it.

Words that are not ours go only into `plain_text`, escaped. The top-level `text` is read as markup, so it
holds the headline alone.
"""

import html
from collections.abc import Iterator

from control_plane.notifications.message import MessageType, Payload

_HEADLINES: dict[MessageType, str] = {
    "call.graded": "A call was graded",
    "call.false_claim": "A false claim was left standing: the caller needs a call back",
    "call.urgent_phrase": "A caller said something urgent",
    "call.human_request": "A caller asked for a person",
    "directive.promoted": "A directive was promoted",
    "directive.rolled_back": "A directive was rolled back",
    "webhook.test": "A test message from Sidecar Oracle",
}
# Escaping can make a line five times as long, and a section holds 3,000 characters.
_LONGEST_LINE = 590
_MOST_CLAIMS = 5


def slack_body(payload: Payload) -> Payload:
    headline, data = _HEADLINES[payload["type"]], payload["data"]
    facts = [*_facts(data), *_details(data.get("details", {}))]
    facts += [("Time", payload["timestamp"]), ("Call", data.get("call_url"))]
    lines = [f"{name}: {value}" for name, value in facts if value not in (None, "")]
    return {
        "text": headline,
        "blocks": [
            {"type": "header", "text": _plain(headline)},
            *({"type": "section", "text": _plain(line)} for line in lines),
        ],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _facts(data: Payload) -> Iterator[tuple[str, object]]:
    yield "Agent", data.get("agent_name")
    if "score" in data:
        basis = [data["score_source"], data["label"], "revised" if data["revision"] > 1 else None]
        yield "Score", f"{data['score']:.2f} ({', '.join(filter(None, basis))})"
        yield "Findings", ", ".join(sorted({finding["kind"] for finding in data["findings"]}))
    for claim in data.get("claims", [])[:_MOST_CLAIMS]:
        yield "Claim", ", ".join(filter(None, (claim["action"], claim["reason"])))
    if "version" in data:
        yield "Version", f"{data['version']}, by the {data['by']}"
        yield "Version now in use", data["active_version"] or "none"
        yield "Reason", data["reason"]


def _details(details: Payload) -> Iterator[tuple[str, object]]:
    yield "Caller", details.get("caller_number")
    yield "Phrase", ", ".join(details.get("phrases", []))
    yield "The caller said", details.get("quote")
    for claim in details.get("claims", [])[:_MOST_CLAIMS]:
        yield "The agent said", claim["quote"]
        yield "Evidence", claim["evidence"]
    yield "Reason", details.get("reason")


def _plain(line: str) -> Payload:
    """On one line, so that nobody's words can pose as another of our facts."""
    line = " ".join(line.split())
    if len(line) > _LONGEST_LINE:
        line = f"{line[:_LONGEST_LINE]}…"
    return {"type": "plain_text", "text": html.escape(line, quote=False), "emoji": False}
