from control_plane.agents.fields import Strict


class PhoneSettings(Strict):
    pass
