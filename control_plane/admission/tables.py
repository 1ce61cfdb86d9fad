from sqlalchemy import Column, Double, ForeignKey, Table

from control_plane.storage.tables import metadata

# Null stands for the deployment's default, and infinity for no limit.
rate_limits = Table(
    "rate_limits",
    metadata,
    Column("account_id", ForeignKey("accounts.id"), primary_key=True),
    Column("events_per_second", Double),
    Column("requests_per_second", Double),
)
