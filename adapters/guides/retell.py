from adapters.guide import Check, Guide, Step, Way
from adapters.guides.shared import API_URL, api_key, monitor_options, signing_secret, through_proxy

RETELL = Guide(
    summary="Paste one URL into your agent, or let us dial its monitor socket. Whispers need your API key.",
    command="sidecar connect retell AGENT_ID --agent <agent>",
    ways=(
        Way(
            id="webhook",
            title="Webhook",
            summary="Retell posts the transcript to us as it grows.",
            steps=(
                Step("If the Retell agent or the account has a webhook, make that this agent's relay first."),
                Step("In Retell, set the agent's `webhook_url` to this.", "webhook"),
                Step("Publish the Retell agent, and call it."),
            ),
            checklist=(
                Check(
                    "`webhook_events` includes `transcript_updated`.",
                    "Without it, calls are graded when they end and get no corrections.",
                ),
                Check("`webhook_events` still includes `call_started` and `call_ended`."),
                Check("The agent has been published since the change."),
            ),
            needs=("provider_api_key",),
        ),
        Way(
            id="monitor",
            title="Monitor socket",
            summary="We dial each live call. Your own webhook is left alone, and there is no URL to paste.",
            steps=(
                Step("In this agent's settings, turn the monitor socket on and give the Retell agent's id."),
                Step("Call the Retell agent. We find the call by polling."),
            ),
            checklist=(
                Check(
                    "If a webhook reaches us too, `transcript_updated` is off.",
                    "Its transcript would replace the monitor's, which is quicker.",
                ),
            ),
            needs=("provider_api_key", "provider_options.monitor"),
        ),
        through_proxy(
            "In Retell, set `llm_websocket_url` to this, with `wss` in place of `https`.",
            Check(
                "Your system prompt is in this agent's settings, under the model.",
                "Retell sends only the transcript.",
            ),
            needs=("upstream.model",),
        ),
    ),
    secrets=(
        api_key("Retell API key", "Whispers and the monitor socket need it."),
        signing_secret(
            "Webhook secret", "To check signatures, give the same API key: Retell signs webhooks with it."
        ),
    ),
    options=(*monitor_options("Retell"), API_URL),
    unverified=(
        "Whether `transcript_updated` has its list beside the call or inside it. Both are read.",
        "How long a whisper may be, and whether a custom-LLM agent is handed it.",
    ),
)
