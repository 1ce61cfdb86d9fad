"""What erasure needs to reach all that is known of a caller."""

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    pass
