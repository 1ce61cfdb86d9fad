"""The whole schema. A feature's tables join it when its module is imported."""

from importlib import import_module

from control_plane.storage.tables import metadata

__all__ = ["metadata"]

for _feature in ("factory", "factory_tools", "telephony", "campaigns", "widget"):
    import_module(f"control_plane.{_feature}.tables")
