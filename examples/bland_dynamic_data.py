"""Make a Bland agent, print the settings to give Bland, and show a whisper being pulled.

    SIDECAR_URL=http://127.0.0.1:8000 SIDECAR_API_KEY=... python examples/bland_dynamic_data.py

Nothing is sent to Bland: the second half plays Bland's part with a scripted call.
"""

import json
import os
from typing import Any
from urllib.request import Request, urlopen


def post(url: str, body: Any, **headers: str) -> Any:
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urlopen(request, timeout=10) as response:
        return json.load(response)


def bland_settings(agent: dict[str, Any]) -> dict[str, Any]:
    """Add these fields to `POST /v1/calls`, or to an inbound number."""
    return {
        "webhook": agent["webhook_url"],
        "webhook_events": ["call", "tool", "webhook", "dynamic_data"],
        "dynamic_data": [
            {
                "url": agent["pull_url"],
                "method": "POST",
                "cache": False,
                "body": {"call_id": "{{call_id}}"},
                "response_data": [
                    {
                        "name": "supervisor_note",
                        "data": "$.note",
                        "context": "Private guidance, never read aloud: {{supervisor_note}}",
                    }
                ],
            }
        ],
    }


def play_a_call(settings: dict[str, Any]) -> None:
    call = {"call_id": "example-call"}
    for line in (
        "Call connected",
        "Handling user speech: Can I book an oil change on Wednesday at eight?",
        "Executing custom tool: BookAppointment with input: [object Object]",
        "Webhook Response: 500  | Webhook Response Data: [object Object] | Response Time: 742ms",
    ):
        post(settings["webhook"], {**call, "message": line, "category": "call", "log_level": "info"})
        print(f"Bland logs: {line}")
    print(f"Bland pulls: {post(settings['dynamic_data'][0]['url'], call)['note']}")


def main() -> None:
    agent = post(
        f"{os.environ['SIDECAR_URL']}/v1/agents",
        {"name": "Bland example", "provider": "bland"},
        Authorization=f"Bearer {os.environ['SIDECAR_API_KEY']}",
    )
    settings = bland_settings(agent)
    print(json.dumps(settings, indent=2))
    play_a_call(settings)


if __name__ == "__main__":
    main()
