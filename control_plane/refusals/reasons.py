"""Each reason for a refusal, and its cure, in words for someone who did not write the sender."""

from typing import Literal, NamedTuple

Reason = Literal[
    "wrong_token",
    "wrong_url",
    "missing_signature",
    "bad_signature",
    "stale_signature",
    "needless_secret",
    "wrong_platform",
    "malformed",
    "bad_frame",
    "too_large",
    "incomplete",
    "no_model",
    "relay_failed",
    "unavailable",
    "rate_limited",
    "overloaded",
    "partials_shed",
    "other",
]


class Advice(NamedTuple):
    title: str
    cure: str


ADVICE: dict[Reason, Advice] = {
    "wrong_token": Advice(
        "Wrong or rotated token",
        "The sender has an old or incomplete URL. Copy the URL again and paste all of it.",
    ),
    "wrong_url": Advice(
        "Another URL's token",
        "Each of the agent's URLs has a token of its own. Copy the right URL whole, without editing it.",
    ),
    "missing_signature": Advice(
        "No signature",
        "This agent has a webhook secret, so requests must be signed. "
        "Turn signing on in the platform, or remove the secret from the agent.",
    ),
    "bad_signature": Advice(
        "Signature does not match",
        "The platform signs with another secret, or in another way. Save its secret as the agent's webhook "
        "secret, and check that nothing between the two rewrites the request.",
    ),
    "stale_signature": Advice(
        "Signature too old",
        "The secret is right, but the time is not. Check this server's clock. "
        "A request that is sent again much later is refused in the same way.",
    ),
    "needless_secret": Advice(
        "This platform signs no webhooks",
        "Send its calls to the stream URL, or remove the webhook secret from the agent.",
    ),
    "wrong_platform": Advice(
        "Another platform's message",
        "An agent reads one platform's messages. Connect that platform as a new agent, and give it that URL.",
    ),
    "malformed": Advice(
        "Request not understood",
        "It is not in the form that this agent's platform sends. Check that the right URL is in the right "
        "setting. If your own code sends it, the last cause says what to change.",
    ),
    "bad_frame": Advice(
        "Socket frame not understood",
        "The frame was dropped, and the socket stayed open. Check that the socket belongs to this agent's "
        "platform, and that its frames are passed on unchanged.",
    ),
    "too_large": Advice("Too large", "Send less in one message, and leave audio out of it."),
    "incomplete": Advice(
        "Request cut short",
        "The sender gave up or was too slow. Check its time-out, and any tunnel or proxy on the way.",
    ),
    "no_model": Advice(
        "No model to forward to",
        "Give your own model's address in the agent's settings. A socket needs the model's name too.",
    ),
    "relay_failed": Advice(
        "Your server did not answer the relay",
        "The platform was answered with an error. Check that your server is up, and the relay's address.",
    ),
    "unavailable": Advice(
        "Our database was down",
        "Nothing is wrong with the sender. If it goes on, run sidecar doctor on the server.",
    ),
    "rate_limited": Advice(
        "Past the account's limit",
        "Send less, or have whoever runs this server raise the limit. "
        "Claims in a call that lost a message cannot be checked.",
    ),
    "overloaded": Advice(
        "The server was at its capacity",
        "Nothing is wrong with the sender. If it goes on, the server needs another API node. "
        "Claims in a call that lost a message cannot be checked.",
    ),
    "partials_shed": Advice(
        "Partial transcripts dropped",
        "They go first when the server is full or the account is near its rate limit. "
        "Transcripts and scores are whole, but other messages will be next.",
    ),
    "other": Advice("Request refused", "The last cause says what to change."),
}
