"""Frameworks that the client attaches to, in the operator's own process."""

from adapters.guide import Check, Guide, Step, Way
from adapters.guides.shared import AS_OPENAI_CLIENT, INSTALL_CLIENT, KEEP_STREAM_URL

_SUMMARY = "One line of Python in your agent reports each call and applies whispers."


def _with_client(attach: Step, *checklist: Check) -> Way:
    return Way(
        id="stream",
        title="Python client",
        summary="The client runs in your agent's process. If we are down, the call is not touched.",
        steps=(INSTALL_CLIENT, KEEP_STREAM_URL, attach),
        checklist=checklist,
    )


PIPECAT = Guide(
    summary=_SUMMARY,
    ways=(
        _with_client(
            Step(
                "Attach before the worker runs. `call_id` is any id that is unique to the call.",
                snippet="from sidecar_client.pipecat import supervise\n\n"
                "worker = PipelineWorker(pipeline)\nsupervise(worker, stream_url, call_id, wait=0.15)",
            ),
            Check("The pipeline has both halves of an `LLMContextAggregatorPair`."),
            Check(
                "Tools run through an `LLMService`.",
                "Otherwise they are not seen, and claims are unverifiable.",
            ),
            Check(
                "The model is not a speech-to-speech service.", "Such calls are scored, but take no whispers."
            ),
        ),
        AS_OPENAI_CLIENT,
    ),
    unverified=(
        "Real transports, and versions of Pipecat after 1.15.",
        "The role that models other than OpenAI's give a developer message.",
    ),
)

LIVEKIT = Guide(
    summary=_SUMMARY,
    ways=(
        _with_client(
            Step(
                "Attach before or after the session starts.",
                snippet="from sidecar_client.livekit import supervise\n\n"
                "supervise(session, stream_url, ctx.job.id, wait=0.15)\n"
                "await session.start(agent, room=ctx.room)",
            ),
            Check(
                "The call's id is unique to the call.",
                "With the job's id, a session report joins the same call.",
            ),
            Check(
                "With a speech-to-speech model, a change of context does not make it speak.",
                "Its notes go through `update_chat_ctx`.",
                unverified=True,
            ),
        ),
        AS_OPENAI_CLIENT,
    ),
    unverified=(
        "Real rooms, truncation under real speech, and versions of LiveKit Agents after 1.8.",
        "Whether each speech-to-speech vendor stays silent when its context changes.",
    ),
)

CARTESIA = Guide(
    summary=_SUMMARY,
    ways=(
        _with_client(
            Step(
                "Wrap what `get_agent` returns.",
                snippet="from sidecar_client.cartesia import supervise\n\n\n"
                "async def get_agent(env, call_request):\n"
                "    return supervise(LlmAgent(...), stream_url, call_request, wait=0.15)",
            ),
            Check(
                "The agent is an `LlmAgent`.", "Another kind's claims with no tool result are unverifiable."
            ),
            Check(
                "You pass `on_note` if the agent's `process` takes no `context`, or it has a handoff tool.",
                "Notes have no other way in then.",
            ),
        ),
    ),
    unverified=("The timing and size of Cartesia's messages, and so where an interrupted turn is cut.",),
)
