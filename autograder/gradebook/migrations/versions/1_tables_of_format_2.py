"""The tables of bvkit 0.2.0. It kept no version, and made each one when it was first needed."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Float, Integer, String, Text, UniqueConstraint, inspect
from sqlalchemy.schema import SchemaItem

revision, down_revision = "1", None


def upgrade() -> None:
    tables: dict[str, list[SchemaItem]] = {
        "bvkit_deadlines": [
            *(Column(name, String, primary_key=True) for name in ("assignment", "student")),
            *(Column(name, Float) for name in ("in_files", "in_force")),
        ],
        "bvkit_graded": [
            Column("id", String(32), primary_key=True),
            *(Column(name, String, nullable=False) for name in ("fingerprint", "grader")),
            Column("answers", Text, nullable=False),
        ],
        "bvkit_marks": [
            Column("id", String(32), primary_key=True),
            Column("grade_id", String(32), nullable=False, index=True),
            Column("number", Integer, nullable=False),
            Column("assignment", String, nullable=False, index=True),
            *(Column(name, String, nullable=False) for name in ("student", "question")),
            Column("score", Float),
            Column("out_of", Float, nullable=False),
            Column("given_by", String, nullable=False),
            Column("given_at", DateTime, nullable=False),
            Column("answer", Text, nullable=False),
            Column("is_reopened", Boolean, nullable=False),
        ],
        "bvkit_rubrics": [Column("id", String(32), primary_key=True), Column("rubric", Text, nullable=False)],
        "bvkit_ticks": [
            Column("id", String(32), primary_key=True),
            Column("number", Integer, nullable=False),
            Column("ticks", Text, nullable=False),
        ],
        "bvkit_settlements": [
            Column("id", String(32), primary_key=True),
            *(Column(name, String, nullable=False) for name in ("assignment", "student")),
            Column("settlement", Text, nullable=False),
            UniqueConstraint("assignment", "student"),
        ],
        "bvkit_ever_enrolled": [Column("id", String(128), primary_key=True)],
    }
    for name in tables.keys() - inspect(op.get_bind()).get_table_names():
        op.create_table(name, *tables[name])
