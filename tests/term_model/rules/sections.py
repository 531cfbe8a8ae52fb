"""Students move between sections, which may have their own dates."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition
from term_model.model import Dates
from term_model.steps import Steps, anyone, mishaps_on_a_page, rule

from autograder.course.record.sections import change_sections
from autograder.store.course import Course

# Opening, due and closing, in hours from the start. They are due before either of the class's dates, between
# them, or after both.
CLOSED, NOT_YET_OPEN = (-80, -60, -30), (50, 140, 160)
SECTION_DATES = (
    *(CLOSED, NOT_YET_OPEN, (-80, -10, 100)),
    *((None, due, None) for due in (-60, -10, 140, None)),
)

has_sections = precondition(lambda self: "sections" in self.term.uses)


class SectionRules(Steps):
    def start_sections(self):
        for student, name in zip(self.term.students, "AB", strict=True):
            student.sections = name
            change_sections(Course(self.root), student.id, [name])
        self._write_dates("B", self._dates(CLOSED))

    @has_sections
    @rule(
        who=anyone, to=st.sampled_from(["B", "AB", "A"]), by_command=st.booleans(), mishap=mishaps_on_a_page
    )
    def move_between_sections(self, who, to, by_command, mishap):
        if (student := self.term.students[who]).is_dropped or student.sections == to:
            return

        def effect(_, own):
            own.sections = to

        if by_command or len(self.term.sections) < 2:
            rows = "".join(f"{student.id},{name}\n" for name in to)
            (roster := self.folder / "roster.csv").write_text(f"id,section\n{rows}")
            self.command(("roster", roster), lambda term: effect(term, term.students[who]), mishap)
        else:
            fields = {"section": list(to)}
            self.on_their_page(who, "/sections", fields, lambda _, s: s.sections, effect, mishap, "/people/")

    @has_sections
    @rule(
        name=st.sampled_from("AAB"),
        hours=st.sampled_from(SECTION_DATES),
        in_file=st.booleans(),
        mishap=mishaps_on_a_page,
    )
    def date_a_section(self, name, hours, in_file, mishap):
        if (dates := self._dates(hours)) == self.term.section_dates.get(name, Dates()):
            return
        if in_file or len(self.term.sections) < 2:
            self._write_dates(name, dates)
            self.verify([self.term])
        else:
            self.on_a_page(
                self.page,
                f"/due?section={name}",
                {kind: f"{date:%Y-%m-%dT%H:%M}" if date else "" for kind, date in dates._asdict().items()},
                lambda term: term.section_dates.get(name, Dates()),
                lambda term: term.section_dates.update({name: dates}),
                mishap,
            )

    def _dates(self, hours):
        return Dates(*(each and self.at(each) for each in hours))

    def _write_dates(self, name, dates):
        self.term.section_dates[name] = dates
        with self.settings() as file:
            file["sections"] = {
                section: {
                    kind: {self.term.name: f"{date:%Y-%m-%d %H:%M}"}
                    for kind, date in own._asdict().items()
                    if date
                }
                for section, own in self.term.section_dates.items()
                if any(own)
            }
