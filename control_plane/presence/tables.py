from sqlalchemy import Boolean, Column, Table, Text, Uuid

from control_plane.storage.tables import metadata, stamped

# A row stays until the calls in progress have been told of whatever its node's going may have lost.
api_nodes = Table(
    "api_nodes",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("address", Text, nullable=False),
    stamped("seen_at"),
    Column("has_left", Boolean, nullable=False, server_default="false"),
)
