"""The one guard that every outbound request passes through."""

from control_plane.outbound.client import Incoming, Outbound, Reply
from control_plane.outbound.errors import NotSent, OutboundError, Refused, Unanswered

__all__ = ["Incoming", "NotSent", "Outbound", "OutboundError", "Refused", "Reply", "Unanswered"]
