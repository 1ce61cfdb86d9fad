from adapters.guide import Check, Guide, Setting, Step, Way
from adapters.guides.shared import (
    INSTALL_CLIENT,
    KEEP_STREAM_URL,
    api_key,
    monitor_options,
    signing_secret,
    through_proxy,
)

_SAY_TOOLS_REPORT = Step(
    "Once the events in the checklist are on, say in this agent's settings that every tool reports its "
    "results. Until then, claims may be unverifiable and draw no correction."
)


def _events_in(setting: str) -> tuple[Check, ...]:
    return (
        Check(
            f"`{setting}` includes `agent_tool_request`, `agent_tool_response` and "
            "`agent_response_correction`."
        ),
        Check(
            f"`{setting}` includes `agent_tool_response_full_payload`.",
            'Without it, a tool that answers "no slots" looks like a success until the call is over.',
        ),
    )


ELEVENLABS = Guide(
    summary="Copy the conversation socket from your app, use the monitor socket, or grade calls afterwards.",
    ways=(
        Way(
            id="stream",
            title="Conversation socket",
            summary="Your app holds the socket, sends us a copy of its frames and forwards each whisper.",
            steps=(
                INSTALL_CLIENT,
                KEEP_STREAM_URL,
                Step(
                    "Tee the socket under the conversation's id. Your app still answers pings and tools.",
                    snippet="from sidecar_client import tee\n\ntee(socket, stream_url, conversation_id)",
                ),
                _SAY_TOOLS_REPORT,
            ),
            checklist=_events_in("client_events"),
        ),
        Way(
            id="monitor",
            title="Monitor socket",
            summary="We dial each live call. It needs an enterprise plan, and there is no URL to paste.",
            steps=(
                Step(
                    "In this agent's settings, turn the monitor socket on and give the ElevenLabs agent's id."
                ),
                _SAY_TOOLS_REPORT,
            ),
            checklist=(
                Check("`monitoring_enabled` is on."),
                Check("The API key has write access to agents."),
                *_events_in("monitoring_events"),
            ),
            needs=("provider_api_key", "provider_options.monitor"),
        ),
        Way(
            id="webhook",
            title="Post-call webhook",
            summary="Each call is graded once it is over. By itself, this carries no whispers.",
            steps=(
                Step("In ElevenLabs, add this as a post-call webhook.", "webhook"),
                Step("Save the secret that ElevenLabs shows as this agent's webhook secret."),
            ),
            checklist=(
                Check("The webhook uses the JSON transcript format."),
                Check("`audio_as_url` is on, if you want the recording."),
            ),
        ),
        through_proxy(
            "In ElevenLabs, set the custom LLM's URL to this.",
            Check("The custom LLM's API type is chat completions."),
            Check(
                "The prompt holds `[call-id: {{system__conversation_id}}]`.",
                "ElevenLabs sends no id for the call, and without one nothing is stored.",
            ),
        ),
    ),
    secrets=(
        api_key(
            "ElevenLabs API key", "For the monitor socket, with write access to agents, and for past calls."
        ),
        signing_secret("Webhook secret", "The one that ElevenLabs shows when you add the post-call webhook."),
    ),
    options=(
        *monitor_options("ElevenLabs"),
        Setting(
            "api_url",
            "Address of the platform's API",
            "For another region, such as `https://api.eu.residency.elevenlabs.io`.",
        ),
    ),
    unverified=(
        "Whether the monitor's frames are the conversation socket's, and what its close codes mean.",
        "Whether `event_id` always rises through a call. Live turns and tools are ordered by it.",
        "Whether the record's `request_id` is the live `tool_call_id`.",
    ),
)
