from adapters.guide import Check, Guide, Setting, Step, Way
from adapters.guides.shared import API_URL, REPORT_TOOL_RESULTS, api_key, signing_secret

_FIELDS = """\
{
  "webhook": "<webhook_url>",
  "webhook_events": ["call", "tool", "webhook", "dynamic_data"],
  "dynamic_data": [{
    "url": "<pull_url>",
    "method": "POST",
    "cache": false,
    "body": {"call_id": "{{call_id}}"},
    "response_data": [{
      "name": "supervisor_note",
      "data": "$.note",
      "context": "Private guidance, never read aloud: {{supervisor_note}}"
    }]
  }]
}"""

BLAND = Guide(
    summary="Add a few fields to your calls. Bland fetches each whisper before it replies.",
    ways=(
        Way(
            id="webhook",
            title="Webhook",
            summary="Bland posts its log and a post-call record, and pulls whispers as dynamic data.",
            steps=(
                Step(
                    "If your own server already receives Bland's webhook, make that this agent's relay first."
                ),
                Step("This is the `webhook` of your calls.", "webhook"),
                Step(
                    "Add these fields to Bland's `POST /v1/calls`, or to your inbound number.",
                    snippet=_FIELDS,
                ),
                REPORT_TOOL_RESULTS,
            ),
            checklist=(
                Check("`webhook_events` includes `call`, `tool`, `webhook` and `dynamic_data`."),
                Check(
                    "The `dynamic_data` entry is there, with `cache` set to `false`.",
                    "Without it, calls are scored but no whisper arrives.",
                    unverified=True,
                ),
                Check(
                    "Each tool's definition passes `{{call_id}}` to your tool server.",
                    "Bland documents no event for a tool's result, so your server reports it.",
                ),
            ),
            caution="Bland waits for the dynamic data before each reply, by default for up to 2 s. That puts "
            "Sidecar Oracle on the call's path, and Bland does not document what a timeout does.",
        ),
    ),
    secrets=(
        signing_secret("Webhook secret", "To check signatures, give your account's signing secret."),
        api_key("Bland API key", "Optional. It fetches past calls."),
    ),
    options=(
        Setting(
            "unsigned_live_events",
            "Admit unsigned live events",
            "Bland may not sign its log lines. Post-call records still need a signature.",
        ),
        API_URL,
    ),
    unverified=(
        "Whether live events are signed. Bland's signature has no timestamp, so it does not stop a replay.",
        "The wording of the log lines, which Bland gives only as examples.",
        "Dynamic data as a whisper, above all with pathways and the newer Agents.",
    ),
)
