from tests.adapters.wires.generic import GenericWire


class FactoryWire(GenericWire):
    """The webhook's canonical events. The engine's own way into the log is tested with the engine."""

    provider = "factory"


WIRE = FactoryWire
