from control_plane.storage.tables import metadata

__all__ = ["metadata"]
