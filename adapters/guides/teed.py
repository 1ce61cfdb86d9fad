"""Speech models whose socket the operator's own code holds."""

from adapters.guide import Check, Guide, Setting, Step, Way
from adapters.guides.shared import (
    API_URL,
    BOTH_DIRECTIONS,
    INSTALL_CLIENT,
    KEEP_STREAM_URL,
    api_key,
    signing_secret,
)

_SUMMARY = "Your code holds the socket. Our Python client copies it to us, and forwards whispers."
_WHISPER_ROLE = Setting(
    "whisper_role", "Role of a whisper", "`system` sends notes without the instruction tag."
)
_TRANSCRIPTION = Check(
    "`audio.input.transcription` is on in the session.", "Otherwise the caller's words are not seen."
)


def tee_way(code: str, *checklist: Check, imported: str = "tee", then: tuple[Step, ...] = ()) -> Way:
    return Way(
        id="stream",
        title="Your own socket",
        summary="Your code sends us a copy of each frame, and forwards each whisper.",
        steps=(
            INSTALL_CLIENT,
            KEEP_STREAM_URL,
            Step(
                "Put the tee on the socket. `call_id` is any id that is unique to the call.",
                snippet=f"from sidecar_client import {imported}\n\n{code}",
            ),
            *then,
        ),
        checklist=checklist,
    )


OPENAI_REALTIME = Guide(
    summary="Copy the socket that your code holds. For SIP and WebRTC calls, we can dial the sideband.",
    ways=(
        tee_way(
            'async with client.realtime.connect(model="gpt-realtime") as connection:\n'
            "    tee(connection, stream_url, call_id)",
            _TRANSCRIPTION,
            BOTH_DIRECTIONS,
        ),
        Way(
            id="sideband",
            title="Sideband",
            summary="We open a second socket to each SIP or WebRTC call. Your own server still accepts it.",
            steps=(
                Step("For SIP, add this to the OpenAI project as a webhook.", "webhook"),
                Step("Save the webhook's signing secret as this agent's webhook secret."),
                Step(
                    "For WebRTC, take the call's id from the `Location` header of `POST /v1/realtime/calls`, "
                    "and send it to our API.",
                    snippet='POST /v1/agents/<agent>/calls\n{"call_id": "rtc_..."}',
                ),
            ),
            checklist=(
                _TRANSCRIPTION,
                Check("For SIP, the webhook is subscribed to `realtime.call.incoming`."),
                Check("The API key belongs to the project that owns the calls."),
            ),
            needs=("provider_api_key",),
        ),
    ),
    secrets=(
        api_key("OpenAI API key", "Only for the sideband: a key of the project that owns the calls."),
        signing_secret("Webhook secret", "Only for SIP calls: the signing secret of the project's webhook."),
    ),
    options=(
        Setting(
            "sideband", "Dial the sideband", "Turn it off if you use the webhook and also tee every call."
        ),
        Setting(
            "replace_old_items",
            "Replace old turns, this many at a time",
            "Once the ledger has distilled them. Each replacement costs the prompt cache.",
        ),
        API_URL,
    ),
    unverified=(
        "Whether the sideband is shown tool results that are sent on your socket.",
        "Whether the sideband is told what came before it joined.",
        "How many sidebands a call may have.",
    ),
)

GROK = Guide(
    summary=_SUMMARY,
    ways=(
        tee_way(
            "tee(socket, stream_url, call_id)",
            BOTH_DIRECTIONS,
            then=(
                Step(
                    "Optional: to record a SIP call's numbers, have `realtime.call.incoming` reach this URL, "
                    "and tee under that webhook's `call_id`. This agent's relay passes it on to your server.",
                    "webhook",
                ),
            ),
        ),
    ),
    secrets=(signing_secret("Webhook secret", "Only for the webhook that announces a SIP call."),),
    options=(_WHISPER_ROLE,),
    unverified=(
        "Whether Grok accepts system items.",
        "The signature. It is checked as Standard Webhooks, which is how public integrations check it.",
        "The shape of a cut-off reply, which comes from one third party's measurements.",
    ),
)

INWORLD = Guide(
    summary=_SUMMARY,
    ways=(
        tee_way(
            "tee(socket, stream_url, call_id, wait=0.15)",
            BOTH_DIRECTIONS,
            Check(
                "`providerData.auto_tool_response` is `false`, and your code sends `response.create` itself.",
                "Otherwise the reply to a failed tool starts before our note can reach it.",
            ),
        ),
    ),
    options=(_WHISPER_ROLE,),
    unverified=(
        "That an item alone never draws a reply. Inworld does not say so.",
        "Whether system items are accepted, which may depend on the model behind the session.",
        "Whether a reply that was cut off gets a final transcript.",
    ),
)

DEEPGRAM_AGENT = Guide(
    summary=_SUMMARY,
    ways=(
        tee_way(
            "async with client.agent.v1.connect() as connection:\n    tee(connection, stream_url, call_id)",
            Check(
                "The tee is on the connection before you send `Settings`.", "That frame holds your prompt."
            ),
            Check(
                "`Settings` holds the prompt itself, not a stored agent, and any fallback models share it.",
                "Where we cannot be sure of your prompt, whispers are not sent.",
            ),
            Check(
                "The prompt is well under 12,500 characters.",
                "By default, one of 5,000 has room for three notes in a call, and one over 12,500 for none.",
            ),
        ),
    ),
    options=(
        Setting(
            "update_prompt",
            "What a prompt update does",
            "Deepgram's documents disagree. `adds` sends the note alone, "
            "which wipes your prompt if you are wrong.",
        ),
        Setting("prompt_limit", "Longest prompt, in characters", "The default is the cap on managed models."),
    ),
    unverified=(
        "Whether `UpdatePrompt` adds to the prompt or replaces it.",
        "If it replaces, a note that crosses your own `UpdatePrompt` puts your previous prompt back.",
    ),
)

GEMINI_LIVE = Guide(
    summary=_SUMMARY,
    ways=(
        tee_way(
            "with Link(stream_url, call_id) as link:\n    tee_into(link, socket)",
            Check("`inputAudioTranscription` and `outputAudioTranscription` are both on."),
            Check("The tee sees both directions, `setup` included."),
            Check(
                "The model is a 2.0 or 2.5 one, or you have tried whispers on it with a test call.",
                "Gemini 3.1 Flash Live has been reported to close the socket on content in mid-call.",
                unverified=True,
            ),
            imported="Link, tee_into",
            then=(
                Step(
                    "Google's SDK sends `setup` before you have the session, so copy that frame yourself.",
                    snippet="async with client.aio.live.connect(model=model, config=config) as session:\n"
                    "    tee_into(link, session)\n"
                    '    link.sent({"setup": {"model": model, "inputAudioTranscription": {}, '
                    '"outputAudioTranscription": {}}})\n'
                    '    link.received({"setupComplete": {}})',
                ),
                Step(
                    "When you resume a connection, call `tee_into` on the new socket, and it stays one call."
                ),
            ),
        ),
    ),
    options=(
        Setting(
            "whispers", "Whispers", "`auto` whispers only to 2.0 and 2.5 models. Try `on` with a test call."
        ),
    ),
    unverified=(
        "Which models take content in mid-call today.",
        "Whether 2.5 heeds a note when the next input is audio.",
    ),
)
