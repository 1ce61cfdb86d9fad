from control_plane.agents.fields import Strict


class OracleSettings(Strict):
    enabled: bool = True
