"""Accounts in an LMS, its gradebook's columns, and the grades that were sent to it."""

from alembic import op
from sqlalchemy import Column, DateTime, String, Text

revision, down_revision = "5", "4"


def upgrade() -> None:
    op.create_table(
        "bvkit_lms_accounts",
        *(Column(name, String, primary_key=True) for name in ("issuer", "account")),
        Column("student", String, nullable=False, index=True),
        Column("facts", Text, nullable=False),
    )
    op.create_table(
        "bvkit_lms_columns",
        *(Column(name, String, primary_key=True) for name in ("assignment", "part")),
        Column("facts", Text, nullable=False),
    )
    op.create_table(
        "bvkit_lms_sent",
        *(Column(name, String, primary_key=True) for name in ("assignment", "part", "account")),
        Column("student", String, nullable=False, index=True),
        Column("due", DateTime, index=True),
        *(Column(name, Text, nullable=False) for name in ("among", "failure")),
        Column("facts", Text, nullable=False),
    )
    op.create_table(
        "bvkit_lms_state",
        Column("name", String, primary_key=True),
        Column("facts", Text, nullable=False),
    )
