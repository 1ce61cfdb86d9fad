"""An agent's standing directive through the API, in words for a terminal."""

import time
from typing import Any

from adapters.plain_text import counted, one_line
from sidecar_oracle.agents.api import Api, Refused

_PATIENCE_SECONDS = 600
_POLL_SECONDS = 0.3
_MARKS = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


class Directives:
    def __init__(self, api: Api, agent: str) -> None:
        self._api = api
        self._path = f"/v1/agents/{api.existing_agent(agent)['id']}"

    def listing(self) -> str:
        standing = self._request("GET", "/directive")
        versions = self._request("GET", "/directives", params={"limit": 1000})["data"]
        parts = [describe_version(version) for version in versions] or ["The agent has no directive."]
        if standing["trial"]:
            parts.append(describe_trial(standing["trial"]))
        if standing["is_pinned"]:
            parts.append("The directive is pinned.")
        return "\n".join(parts)

    def write(self, text: str, rationale: str | None) -> str:
        return describe_version(
            self._request("POST", "/directives", json={"text": text, "rationale": rationale})
        )

    def act(self, action: str, version: int, reason: str | None) -> str:
        return describe_version(
            self._request("POST", f"/directives/{version}/{action}", json={"reason": reason})
        )

    def unpin(self) -> str:
        self._request("DELETE", "/directive/pin")
        return "The directive is not pinned."

    def diff(self, before: int, after: int) -> str:
        found = self._request("GET", "/directive/compare", params={"before": before, "after": after})
        words = " ".join(_MARKS[piece["change"]].format(piece["text"]) for piece in found["diff"])
        headings = (_heading(found[side]) for side in ("before", "after"))
        return "\n".join((*headings, one_line(words), *map(describe_trial, found["trials"])))

    def optimize(self) -> str:
        step, deadline = self._request("POST", "/directive/steps"), time.monotonic() + _PATIENCE_SECONDS
        while step["status"] == "pending":
            if time.monotonic() > deadline:
                raise Refused(f"Step {step['id']} is still pending. Is a worker running?")
            time.sleep(_POLL_SECONDS)
            step = self._request("GET", f"/directive/steps/{step['id']}")
        read = f"The critic read {counted(step['reports_read'], 'report')}"
        if step["status"] == "unchanged":
            return f"{read}, and proposes no change: {one_line(step['detail'])}"
        if step["status"] != "proposed":
            raise Refused(one_line(step["detail"]))
        return f"{read}.\n{describe_version(self._request('GET', '/directives/' + str(step['version'])))}"

    def _request(self, method: str, path: str, **options: Any) -> Any:
        return self._api.request(method, self._path + path, **options)


def describe_version(version: dict[str, Any]) -> str:
    lines = [_heading(version), f"    {one_line(version['text'])}"]
    if version["rationale"]:
        lines.append(f"    Why: {one_line(version['rationale'])}")
    return "\n".join(lines)


def describe_trial(trial: dict[str, Any]) -> str:
    progress = trial["progress"]
    control = f"v{trial['control_version']}" if trial["control_version"] else "no directive"
    arms = (
        f"{progress[f'{arm}_mean']:.2f} over {counted(progress[f'{arm}_calls'], f'{arm} call')}"
        for arm in ("canary", "control")
        if progress[f"{arm}_calls"]
    )
    verdict = trial["reason"] or (
        f"Evidence: {progress['toward_promotion']:.0%} of what promotion needs, "
        f"{progress['toward_completion_guard']:.0%} for the completion guard, "
        f"{progress['toward_rollback']:.0%} for a rollback."
    )
    return (
        f"Trial of v{trial['version']} against {control}, on {trial['terms']['metric']}: {trial['status']}, "
        f"{', '.join(arms) or 'no call counted'}.\n    {verdict}"
    )


def _heading(version: dict[str, Any]) -> str:
    heading = f"v{version['version']}  {version['status']}, by the {version['origin']}"
    if measured := version["measured"]:
        heading += f", deterministic score {measured['deterministic_score']:.2f}"
        heading += f" over {counted(measured['calls'], 'call')}"
    return heading
