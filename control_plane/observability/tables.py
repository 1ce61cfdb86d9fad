"""The long-running processes of a deployment, as each last reported itself."""

from sqlalchemy import JSON, Column, DateTime, Float, Table, Text, func
from sqlalchemy.dialects.postgresql import ARRAY

from control_plane.storage.tables import metadata

processes = Table(
    "processes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("roles", ARRAY(Text), nullable=False),
    Column("started_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("seen_at", DateTime(timezone=True), nullable=False),
    Column("clock_ahead", Float, nullable=False),
    Column("metrics", JSON),
)
