from agent_factory.fields import Strict


class GradingSettings(Strict):
    pass
