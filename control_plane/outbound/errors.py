class OutboundError(Exception):
    """The text names the host and the cause. It never holds a path or query, which may be a credential."""

    # What the peer answered to a WebSocket handshake, if that is what failed.
    status: int | None = None


class Refused(OutboundError):
    """The guard does not allow this request. Trying again will not help."""


class NotSent(OutboundError):
    """Nothing of the request reached the peer, so it is safe to send again."""


class Unanswered(OutboundError):
    """The peer may have received the request, and no usable reply came back."""
