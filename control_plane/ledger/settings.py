from control_plane.agents.fields import Strict


class LedgerSettings(Strict):
    watchdog: bool = True
