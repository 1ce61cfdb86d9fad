"""The one guard that every outbound request passes through."""

from control_plane.outbound.client import Outbound, Reply
from control_plane.outbound.errors import NotSent, OutboundError, Refused, Unanswered

__all__ = ["NotSent", "Outbound", "OutboundError", "Refused", "Reply", "Unanswered"]
