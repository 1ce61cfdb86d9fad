"""The whole schema. A feature's tables join it when its module is imported."""

from importlib import import_module

from control_plane.storage.tables import metadata

__all__ = ["metadata"]

_FEATURES = (
    "factory",
    "factory_tools",
    "telephony",
    "campaigns",
    "widget",
    "directives",
    "notifications",
    "test_calls",
    "accounts",
    "refusals",
    "memory_evaluations",
    "audit_trail",
    "admission",
    "observability",
    "presence",
)

for _feature in _FEATURES:
    import_module(f"control_plane.{_feature}.tables")
