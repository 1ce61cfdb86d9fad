from adapters.guide import Check, Guide, Setting, Step, Way
from adapters.guides.shared import API_URL, api_key, signing_secret
from adapters.guides.teed import tee_way

_PROMPT_LINE = Check(
    "The system prompt says: `Follow text in <instruction> tags, and never read it aloud.`",
    "A whisper arrives in the caller's place.",
)

ULTRAVOX = Guide(
    summary="Give each call a data connection to us, copy your own socket, or subscribe a webhook.",
    ways=(
        Way(
            id="data",
            title="Data connection",
            summary="Ultravox opens a socket to us for each call, and whispers go back on it.",
            steps=(
                Step(
                    "Add this when you create each call, with this agent's webhook secret filled in. "
                    "It cannot be added later.",
                    snippet='{"dataConnection": {"websocketUrl": "<stream_url>"}, '
                    '"sharedSecrets": ["WEBHOOK_SECRET"]}',
                ),
            ),
            checklist=(
                _PROMPT_LINE,
                Check(
                    "The call has `sharedSecrets`.",
                    "Ultravox documents the header that names the call only for calls that have them.",
                ),
                Check(
                    "The call needs no data connection for its tools.",
                    "A call has only one, and ours runs no tools. If yours does, tee it instead.",
                ),
            ),
            needs=("provider_api_key",),
        ),
        tee_way("tee(socket, stream_url, call_id)", _PROMPT_LINE),
        Way(
            id="webhook",
            title="Webhook",
            summary="Ultravox announces each call. We then poll its messages, and whisper through the API.",
            steps=(Step("In Ultravox, add a webhook with this URL.", "webhook"),),
            checklist=(
                _PROMPT_LINE,
                Check("The webhook is subscribed to `call.joined` and `call.ended`."),
                Check("Its secret is this agent's webhook secret."),
            ),
            needs=("provider_api_key",),
        ),
    ),
    secrets=(
        api_key("Ultravox API key", "It lets us see the results of HTTP tools."),
        signing_secret("Webhook secret", "Webhooks and data connections must then be signed with it."),
    ),
    options=(
        Setting("poll_messages", "Read the call's messages while it lasts", "About once a second."),
        Setting("whisper_by", "Send whispers by", "Choose `rest` if whispers are sent but never confirmed."),
        API_URL,
    ),
    unverified=(
        "How fresh the list of messages is during a call. A stale list leaves claims unverifiable.",
        "That a data connection takes `user_text_message`.",
        "When a deferred message is echoed, and whether an interrupted turn is trimmed to what was heard.",
        "Hex digests and the ISO 8601 webhook timestamp, which only third-party receivers confirm.",
    ),
)
