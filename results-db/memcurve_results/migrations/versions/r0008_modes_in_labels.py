"""No table changes. Any new revision has the digests written again, and their labels now name modes that were off."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
