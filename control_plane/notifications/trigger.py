from control_plane.log.change import Change
from reducer.decisions import Decision


def on_decision(change: Change, decision: Decision) -> None:
    """A whisper has been decided on. It may yet be withheld."""


def on_grading(change: Change) -> None:
    """The change may have given the call a report or a score, or altered them."""
