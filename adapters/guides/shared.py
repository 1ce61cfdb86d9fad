"""What the guides of several platforms say alike."""

from adapters.guide import Check, Setting, Step, Way

INSTALL_CLIENT = Step(
    "Install the Python client beside your agent, from a checkout of Sidecar Oracle.",
    snippet="pip install ./client",
)
KEEP_STREAM_URL = Step(
    "Keep this URL with your code's secrets. The code below calls it `stream_url`.", "stream"
)
REPORT_TOOL_RESULTS = Step(
    "Have your tool server post each result, under the platform's id for the call. Send `error` in place of "
    "`result` for a tool that raised. Add the reply's `note` to the tool's own answer.",
    snippet="POST <pull_url>/tool-results\n"
    '{"call_id": "...", "name": "book_appointment", "result": {"ok": false}}',
)
BOTH_DIRECTIONS = Check(
    "The tee is on the socket before your code uses it.",
    "Both directions are needed: tool results are read from the frames that you send.",
)
API_URL = Setting("api_url", "Address of the platform's API", "Only if it is not the usual one.")


def api_key(label: str, hint: str) -> Setting:
    return Setting("provider_api_key", label, hint)


def signing_secret(label: str, hint: str) -> Setting:
    return Setting("webhook_secret", label, hint)


def monitor_options(platform: str) -> tuple[Setting, ...]:
    return (
        Setting("monitor", "Use the monitor socket", "We dial it for each live call, with the API key."),
        Setting(
            "agent_id",
            f"The agent's id in {platform}",
            "With the monitor socket, we poll for that agent's calls.",
        ),
    )


def through_proxy(step: str, *checklist: Check, needs: tuple[str, ...] = ("upstream",)) -> Way:
    return Way(
        id="llm",
        title="Custom LLM",
        summary="Each request for a reply passes through us to your model, with memory and whispers added.",
        steps=(Step(step, "llm"),),
        checklist=checklist,
        needs=needs,
        caution="This puts Sidecar Oracle on the call's path. While it is down, the agent cannot answer.",
    )


AS_OPENAI_CLIENT = through_proxy(
    "Make this the `base_url` of your OpenAI client.",
    Check(
        "Each request names its call in the header `X-Call-Id`.",
        "Without it nothing is stored, so there is no transcript.",
    ),
    Check("The client uses chat completions.", "The Responses API is not served."),
)
