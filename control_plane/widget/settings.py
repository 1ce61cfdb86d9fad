from control_plane.agents.fields import Strict


class WidgetSettings(Strict):
    pass
