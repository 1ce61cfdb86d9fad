from control_plane.agents.agent import Agent
from control_plane.log.change import Change


def on_report(change: Change, agent: Agent) -> None:
    """An ended call's deterministic report is up to date in `change.state`."""
