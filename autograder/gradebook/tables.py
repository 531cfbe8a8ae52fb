"""The gradebook's tables.

nbgrader's are defined again here because importing it takes seconds. A test holds the two definitions equal.
"""

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Enum,
    Float,
    ForeignKey,
    Integer,
    Interval,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

# The version of nbgrader's tables that these are.
NBGRADER_REVISION = "e43177bfe90b"
OURS = "bvkit_"
# The last of migrations/versions/. To change one of our tables, add a revision there.
OUR_REVISION = "5"

metadata = MetaData()


def _id(*link: ForeignKey) -> Column[str]:
    return Column("id", String(32), *link, primary_key=True)


def _link(name: str, table: str, length: int = 32, nullable: bool = True) -> Column[str]:
    return Column(name, String(length), ForeignKey(f"{table}.id"), nullable=nullable)


def _name(unique: bool = False) -> Column[str]:
    return Column("name", String(128), nullable=False, unique=unique)


def _scored_cells(name: str) -> Table:
    return Table(
        name,
        metadata,
        _id(ForeignKey("base_cell.id")),
        Column("max_score", Float, nullable=False),
        Column("cell_type", Enum("code", "markdown", name="grade_cell_type"), nullable=False),
    )


alembic_version = Table("alembic_version", metadata, Column("version_num", String(32), nullable=False))
course = Table("course", metadata, Column("id", String(128), primary_key=True, unique=True))
student = Table(
    "student",
    metadata,
    Column("id", String(128), primary_key=True),
    *(Column(name, String(128)) for name in ("first_name", "last_name", "email", "lms_user_id")),
)
assignment = Table(
    "assignment",
    metadata,
    _id(),
    _name(unique=True),
    Column("duedate", DateTime),
    _link("course_id", "course", 128, nullable=False),
)
notebook = Table(
    "notebook",
    metadata,
    _id(),
    _name(),
    _link("assignment_id", "assignment"),
    Column("kernelspec", String(1024)),
    UniqueConstraint("name", "assignment_id"),
)
base_cell = Table(
    "base_cell",
    metadata,
    _id(),
    _name(),
    _link("notebook_id", "notebook", nullable=False),
    Column("type", String(50)),
    UniqueConstraint("name", "notebook_id", "type"),
)
grade_cells = _scored_cells("grade_cells")
task_cells = _scored_cells("task_cells")
solution_cells = Table("solution_cells", metadata, _id(ForeignKey("base_cell.id")))
source_cell = Table(
    "source_cell",
    metadata,
    _id(),
    _name(),
    Column("cell_type", Enum("code", "markdown", name="source_cell_type"), nullable=False),
    Column("locked", Boolean, nullable=False, default=False),
    Column("source", Text),
    Column("checksum", String(128)),
    _link("notebook_id", "notebook"),
    UniqueConstraint("name", "notebook_id"),
)
submitted_assignment = Table(
    "submitted_assignment",
    metadata,
    _id(),
    _link("assignment_id", "assignment"),
    _link("student_id", "student", 128),
    Column("timestamp", DateTime),
    Column("extension", Interval),
    UniqueConstraint("assignment_id", "student_id"),
)
submitted_notebook = Table(
    "submitted_notebook",
    metadata,
    _id(),
    _link("assignment_id", "submitted_assignment"),
    _link("notebook_id", "notebook"),
    Column("flagged", Boolean, default=False),
    Column("late_submission_penalty", Float(0)),
    UniqueConstraint("notebook_id", "assignment_id"),
)
grade = Table(
    "grade",
    metadata,
    _id(),
    _link("notebook_id", "submitted_notebook"),
    _link("cell_id", "base_cell"),
    *(Column(name, Float) for name in ("auto_score", "manual_score", "extra_credit")),
    Column("needs_manual_grade", Boolean, nullable=False, default=True),
    UniqueConstraint("cell_id", "notebook_id"),
)
comment = Table(
    "comment",
    metadata,
    _id(),
    _link("notebook_id", "submitted_notebook"),
    _link("cell_id", "base_cell"),
    Column("auto_comment", Text),
    Column("manual_comment", Text),
    UniqueConstraint("cell_id", "notebook_id"),
)

# bvkit's own tables have no foreign keys, which would stop nbgrader from removing a student or assignment.

our_version = Table(f"{OURS}version", metadata, Column("version_num", String(32), primary_key=True))
# What the course's files and nbgrader each said about a deadline when they were last compared, which is the
# only way to tell which has changed since.
deadlines = Table(
    f"{OURS}deadlines",
    metadata,
    Column("assignment", String, primary_key=True),
    Column("student", String, primary_key=True),
    Column("in_files", Float),
    Column("in_force", Float),
)
# An assignment's `Terms` as they were when its late penalties were last worked out for the whole class.
terms = Table(
    f"{OURS}terms",
    metadata,
    Column("assignment", String, primary_key=True),
    *(Column(name, Float) for name in ("opens", "due", "closes")),
    Column("late", Text, nullable=False),
)
# What a submission's automatic scores are for, and the answers that a marker is now shown.
graded = Table(
    f"{OURS}graded",
    metadata,
    # The id of its row in submitted_assignment.
    _id(),
    Column("fingerprint", String, nullable=False),
    Column("grader", String, nullable=False),
    Column("answers", Text, nullable=False),
)
# Every mark that a person has given or withdrawn, with the answer that it was for. No row is ever removed.
marks = Table(
    f"{OURS}marks",
    metadata,
    _id(),
    Column("grade_id", String(32), nullable=False, index=True),
    # Counts the marks of one grade.
    Column("number", Integer, nullable=False),
    Column("assignment", String, nullable=False, index=True),
    Column("student", String, nullable=False),
    Column("question", String, nullable=False),
    Column("score", Float),
    Column("out_of", Float, nullable=False),
    Column("given_by", String, nullable=False),
    Column("given_at", DateTime, nullable=False),
    Column("answer", Text, nullable=False),
    Column("is_reopened", Boolean, nullable=False),
)
# A question's rubric, once a marker has used or changed it. The id is that of the question's cell.
rubrics = Table(f"{OURS}rubrics", metadata, _id(), Column("rubric", Text, nullable=False))
# The rubric items behind a mark. The id is the grade's, and the number is the mark's.
ticks = Table(
    f"{OURS}ticks",
    metadata,
    _id(),
    Column("number", Integer, nullable=False),
    Column("ticks", Text, nullable=False),
)
settlements = Table(
    f"{OURS}settlements",
    metadata,
    _id(),
    Column("assignment", String, nullable=False),
    Column("student", String, nullable=False),
    Column("settlement", Text, nullable=False),
    UniqueConstraint("assignment", "student"),
)
# Everyone who has been on the roster, so that grading does not enrol again a student who was removed.
ever_enrolled = Table(f"{OURS}ever_enrolled", metadata, Column("id", String(128), primary_key=True))
# Students who have left. They stay in nbgrader's table, which their marks point to.
dropped = Table(
    f"{OURS}dropped",
    metadata,
    Column("student", String, primary_key=True),
    Column("at", DateTime, nullable=False),
)
rulings = Table(
    f"{OURS}rulings",
    metadata,
    Column("assignment", String, primary_key=True),
    Column("student", String, primary_key=True),
    Column("ruling", Text, nullable=False),
)
# An assignment's `Quiz`, its `Room` while it can be sat on the site, and each student's `Record` of it.
quizzes, quiz_rooms = (
    Table(
        f"{OURS}{name}",
        metadata,
        Column("assignment", String, primary_key=True),
        Column("facts", Text, nullable=False),
    )
    for name in ("quizzes", "quiz_rooms")
)
quiz_records = Table(
    f"{OURS}quiz_records",
    metadata,
    Column("assignment", String, primary_key=True),
    Column("student", String, primary_key=True),
    Column("facts", Text, nullable=False),
)
# A student's `Arrangements` for every quiz.
quiz_arrangements = Table(
    f"{OURS}quiz_arrangements",
    metadata,
    Column("student", String, primary_key=True),
    Column("facts", Text, nullable=False),
)
sections = Table(
    f"{OURS}sections",
    metadata,
    *(Column(name, String, primary_key=True) for name in ("student", "section")),
)
# As `terms`, for each section that has dates of its own.
section_terms = Table(
    f"{OURS}section_terms",
    metadata,
    *(Column(name, String, primary_key=True) for name in ("assignment", "section")),
    *(Column(name, Float) for name in ("opens", "due", "closes")),
)
# How an assignment's marking is shared out among markers.
shares = Table(
    f"{OURS}shares",
    metadata,
    Column("assignment", String, primary_key=True),
    Column("facts", Text, nullable=False),
)
# Students' requests for another look at a mark, with the replies.
requests = Table(
    f"{OURS}requests",
    metadata,
    _id(),
    *(Column(name, String, nullable=False, index=True) for name in ("assignment", "student")),
    Column("facts", Text, nullable=False),
)
# Whose each `Account` in an LMS is. The student is "" until that is known.
lms_accounts = Table(
    f"{OURS}lms_accounts",
    metadata,
    *(Column(name, String, primary_key=True) for name in ("issuer", "account")),
    Column("student", String, nullable=False, index=True),
    Column("facts", Text, nullable=False),
)
# The `GradeColumn` in the LMS's gradebook for an assignment's work, or for its quiz.
lms_columns = Table(
    f"{OURS}lms_columns",
    metadata,
    *(Column(name, String, primary_key=True) for name in ("assignment", "part")),
    Column("facts", Text, nullable=False),
)
# The `Delivery` of a grade to one account in such a column.
lms_sent = Table(
    f"{OURS}lms_sent",
    metadata,
    *(Column(name, String, primary_key=True) for name in ("assignment", "part", "account")),
    Column("student", String, nullable=False, index=True),
    Column("due", DateTime, index=True),
    *(Column(name, Text, nullable=False) for name in ("among", "failure")),
    Column("facts", Text, nullable=False),
)
# How following the LMS's roster, and sending grades, are going. It names no student.
lms_state = Table(
    f"{OURS}lms_state",
    metadata,
    Column("name", String, primary_key=True),
    Column("facts", Text, nullable=False),
)
# Every change of score and every staff action, with the fields of `Event`.
history = Table(
    f"{OURS}history",
    metadata,
    _id(),
    Column("at", DateTime, nullable=False, index=True),
    Column("by", String, nullable=False),
    Column("assignment", String, nullable=False, index=True),
    Column("student", String, nullable=False, index=True),
    *(Column(name, Text, nullable=False) for name in ("what", "why", "question", "old", "new")),
)

# The tables that say which version the others are, and what each says today.
VERSIONS = {alembic_version: NBGRADER_REVISION, our_version: OUR_REVISION}
