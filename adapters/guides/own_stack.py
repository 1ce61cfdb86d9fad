"""Agents that no vendor runs: the operator's own, and ours."""

from adapters.guide import Check, Guide, Step, Way
from adapters.guides.shared import (
    AS_OPENAI_CLIENT,
    INSTALL_CLIENT,
    KEEP_STREAM_URL,
    REPORT_TOOL_RESULTS,
    signing_secret,
)

_STANDARD_SECRET = signing_secret(
    "Webhook secret", "Optional. Requests must then be signed as Standard Webhooks."
)
_CANONICAL = (
    Check(
        "Both parties' speech is sent, and each tool's call and result.",
        "Claims are checked against results.",
    ),
    Check(
        "Each whisper's `text` goes into your model's context as a system message.",
        "Start no reply for it, unless its `type` is `nudge`.",
    ),
    Check("Each event has `at`, in seconds since 1970.", "With it, events may arrive twice or out of order."),
)

_TRANSCRIPTION = """\
from sidecar_client import Transcription

with Transcription(stream_url, call_id, on_note=notes.append) as call:
    call.heard(message, role="caller")  # each message from the transcriber
    run = call.tool_called("book_appointment", arguments)
    call.tool_returned(run, result)  # or error=exception
    call.agent_said(reply)  # unless the agent is transcribed too"""

STT = Guide(
    summary="For an agent that you built on Deepgram, AssemblyAI or Twilio transcription.",
    ways=(
        Way(
            id="stream",
            title="Deepgram or AssemblyAI",
            summary="Your application forwards the transcriber's messages, and reports its own tools.",
            steps=(
                INSTALL_CLIENT,
                KEEP_STREAM_URL,
                Step(
                    "Report each call, and put each note in your model's next request.",
                    snippet=_TRANSCRIPTION,
                ),
            ),
            checklist=(
                Check(
                    "Both parties are sent, each with its role.",
                    "With only the caller, no claim can be checked.",
                ),
                Check(
                    "All tools are reported, or none.",
                    "From the first report on, a claim with no result behind it counts as false.",
                ),
            ),
        ),
        Way(
            id="twilio",
            title="Twilio",
            summary="Twilio posts its real-time transcription to us. Your application asks for whispers.",
            steps=(
                Step(
                    "Add this to the call's TwiML.",
                    snippet='<Start><Transcription statusCallbackUrl="<webhook_url>" '
                    'track="both_tracks" /></Start>',
                ),
                Step(
                    "Before each reply, ask this URL for a note, with `?call_id=` and the `CallSid`.", "pull"
                ),
                REPORT_TOOL_RESULTS,
            ),
            checklist=(
                Check(
                    "`track` is `both_tracks`.",
                    "The inbound track is taken as the caller, whichever side dialled.",
                    unverified=True,
                ),
                Check("Twilio calls the very address shown here.", "Twilio signs the URL."),
            ),
        ),
    ),
    secrets=(
        signing_secret(
            "Webhook secret",
            "Only for Twilio: the account's auth token, or the shared key that signs webhooks.",
        ),
    ),
    unverified=(
        "That Deepgram's `channel_index` is the channel and then the number of channels.",
        "The fields of Twilio's callbacks, which are known from other clients and not from its SDK.",
    ),
)

GENERIC = Guide(
    summary="Send us our own simple events from any code, or put our proxy in front of your model.",
    ways=(
        Way(
            id="webhook",
            title="Webhook",
            summary="Your code posts events, and the reply holds the whispers that are due.",
            steps=(
                Step("Post each call's events to this URL.", "webhook"),
                Step(
                    "To try it, send one. If this agent has a webhook secret, sign the request too.",
                    snippet="curl '<webhook_url>' \\\n"
                    """  -d '{"call_id": "c1", "type": "speech", "role": "caller", "text": "Hello."}'""",
                ),
            ),
            checklist=_CANONICAL,
        ),
        Way(
            id="stream",
            title="Stream",
            summary="The same events on a socket, so that every whisper comes at once.",
            steps=(
                INSTALL_CLIENT,
                KEEP_STREAM_URL,
                Step(
                    "Open a link for each call.",
                    snippet="from sidecar_client import Link\n\n"
                    "with Link(stream_url, call_id, on_whisper=add_to_context) as link:\n"
                    '    link.received({"type": "speech", "role": "caller", "text": "Hello."})',
                ),
            ),
            checklist=_CANONICAL,
        ),
        AS_OPENAI_CLIENT,
    ),
    secrets=(_STANDARD_SECRET,),
)

FACTORY = Guide(
    summary="Sidecar Oracle runs the conversation itself, so there is nothing to connect.",
    ways=(
        Way(
            id="webhook",
            title="Results that come later",
            summary="There is nothing to connect. This is only for a tool whose answer is `pending`.",
            steps=(
                Step(
                    "Have that tool post its `tool.returned` event here once it knows the result.", "webhook"
                ),
            ),
            checklist=(Check("The event's `call_id` is the call's `provider_call_id`."),),
        ),
    ),
    secrets=(_STANDARD_SECRET,),
)
