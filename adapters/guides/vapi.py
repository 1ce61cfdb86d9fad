from adapters.guide import Check, Guide, Setting, Step, Way
from adapters.guides.shared import API_URL, api_key, signing_secret, through_proxy

VAPI = Guide(
    summary="Paste one URL into your assistant. Whispers go to the call's control URL.",
    command="sidecar connect vapi ASSISTANT_ID --agent <agent>",
    ways=(
        Way(
            id="webhook",
            title="Webhook",
            summary="Vapi posts each event of a call to us.",
            steps=(
                Step(
                    "If the assistant already has a Server URL, make that this agent's relay first. "
                    "Vapi sends each event to one URL only."
                ),
                Step("In Vapi, set the assistant's Server URL to this.", "webhook"),
                Step("Call the assistant."),
            ),
            checklist=(
                Check("Server messages include `transcript`.", "It is off by default."),
                Check(
                    "Server messages still include `conversation-update`, `status-update`, `speech-update`, "
                    "`user-interrupted` and `end-of-call-report`."
                ),
                Check(
                    "Server messages do not include `phone-call-control`.",
                    "It makes the server responsible for hanging up.",
                ),
                Check(
                    "Each tool has a server URL of its own, or this agent has a relay.",
                    "Otherwise nothing answers the tool, and it fails.",
                ),
            ),
        ),
        through_proxy(
            "In Vapi, set the assistant's `model.url` to this.",
            Check("`model.provider` is `custom-llm`."),
            Check("`metadataSendMode` is not `off`.", "Otherwise requests do not name their call."),
        ),
    ),
    secrets=(
        signing_secret(
            "Webhook secret",
            "Optional. Each request must then carry it, as a bearer token or in `X-Vapi-Secret`, "
            "or be signed with it.",
        ),
        api_key("Vapi API key", "Optional. It fetches past calls, and lets `sidecar connect` set Vapi up."),
    ),
    options=(
        Setting("public_key", "Public key", "Set it if the assistant has `controlAuthenticationEnabled`."),
        Setting("token_header", "Token header", "Where a request carries the secret itself."),
        Setting("algorithm", "Signature algorithm", "As in Vapi's credential form. Unset, any is accepted."),
        Setting("signature_header", "Signature header", "As in Vapi's credential form."),
        Setting("timestamp_header", "Timestamp header", "As in Vapi's credential form."),
        Setting("message_id_header", "Message id header", "As in Vapi's credential form."),
        Setting("signature_prefix", "Signature prefix", "As in Vapi's credential form."),
        Setting("signature_encoding", "Signature encoding", "As in Vapi's credential form."),
        Setting("payload_format", "What is signed", "It also takes `{method}`, `{url}` and `{svix-id}`."),
        Setting("secret_is_base64", "The secret is in base64", "As in Vapi's credential form."),
        API_URL,
    ),
    unverified=(
        "What the control URL answers.",
        "Whether our note is echoed in the history, which is what marks it as confirmed.",
        "The unit of `x-timestamp`. Seconds and milliseconds are both accepted.",
        "Which field of the history holds a tool's error.",
    ),
)
