"""The history, rulings such as an excuse, and students who have left."""

from alembic import op
from sqlalchemy import Column, DateTime, Float, String, Text

revision, down_revision = "2", "1"


def upgrade() -> None:
    op.create_table(
        "bvkit_dropped", Column("student", String, primary_key=True), Column("at", DateTime, nullable=False)
    )
    op.create_table(
        "bvkit_rulings",
        *(Column(name, String, primary_key=True) for name in ("assignment", "student")),
        Column("ruling", Text, nullable=False),
    )
    op.create_table(
        "bvkit_terms",
        Column("assignment", String, primary_key=True),
        *(Column(name, Float) for name in ("opens", "due", "closes")),
        Column("late", Text, nullable=False),
    )
    op.create_table(
        "bvkit_history",
        Column("id", String(32), primary_key=True),
        Column("at", DateTime, nullable=False, index=True),
        Column("by", String, nullable=False),
        *(Column(name, String, nullable=False, index=True) for name in ("assignment", "student")),
        *(Column(name, Text, nullable=False) for name in ("what", "why", "question", "old", "new")),
    )
