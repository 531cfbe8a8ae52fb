"""Tells which lines below an answer are examples, which lead up to one, and which students simply get."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from autograder.model.examples import Example, Role
from autograder.store.plain.statements import Statement
from autograder.store.plain.worth import FORM, has_a_count, is_like_worth, names_points
from autograder.submission.code import takes_arguments
from autograder.syntax.names import reached

# Other graders hide a test with such a comment.
_HIDING = re.compile(r"(?i)#+\W*(hidden|hide|secret|private)( (test|example|case))?\s*($|[:,(.])")
_LATE_SETTING = re.compile(r"(?i)(?:^|[,;(] *)(within +[\d.][\d.e-]*)\)?$")


class Examples:
    """Those of one notebook."""

    def __init__(
        self, every: list[Statement], loose: set[Statement], answers: Mapping[str, Statement]
    ) -> None:
        """`loose` are the statements that could be examples. `answers` has the last that defines each."""
        self._every, self._loose, self._answers = every, loose, answers
        self._place = {statement: at for at, statement in enumerate(every)}
        self._graph: dict[str, frozenset[str]] = {}
        for statement in every:
            if statement not in loose or statement.is_definition:
                self._graph |= {
                    name: statement.reads | self._graph.get(name, set()) for name in statement.binds
                }
        self._needs: dict[Statement, set[Statement]] = {}
        for statement in every:
            self._needs[statement] = self._needed_by(statement) if statement in loose else set()
            self._refuse_unclear_points(statement)
        self.scored = [each for each in every if each.worth]
        hidden = self._all_needs(self.scored)
        free = [each for each in every if each in loose and each.is_expression and self.owner(each)]
        free = [each for each in free if not each.worth and each not in hidden]
        self.shown = [
            each for each in free if each not in self._all_needs(free) and self._is_recordable(each)
        ]
        seen = self._all_needs(self.shown) | set(self.shown)
        self._refuse_leaks(seen)
        self.kept = self._kept(hidden | set(self.scored), seen)
        self._refuse_setting_globals()

    def owner(self, statement: Statement) -> str:
        """The last of the answers above it that it uses, or ""."""
        used = self.names_used(statement)
        above = (name for name, last in self._answers.items() if self._place[last] < self._place[statement])
        return next((name for name in reversed(list(above)) if name in used), "")

    def names_used(self, statement: Statement) -> set[str]:
        lines = [statement, *self._needs.get(statement, ())]
        return reached((name for each in lines for name in each.reads), self._graph)

    def example(self, statement: Statement, after: str) -> Example:
        points, on, within, _ = statement.worth or (None, "", None, None)
        name, where = self.owner(statement), statement.cell.where(statement.last)
        steps = list(self._steps(statement))
        return Example(name, steps, statement.code, points, on, within, self._counted(name), where, after)

    def _counted(self, name: str) -> list[str]:
        """One example says it for all those of its answer."""
        counted: frozenset[str] = frozenset()
        for each in self.scored:
            if each.worth and each.worth.counted and self.owner(each) == name:
                if counted not in (frozenset(), each.worth.counted):
                    raise each.cell.error_at(
                        each.last, f"an earlier example says what {name} is judged for. Say it only once."
                    )
                counted = each.worth.counted
        return sorted(counted)

    def self_check(self, name: str) -> str:
        calls = []
        for statement in (each for each in self.shown if self.owner(each) == name):
            code = "\n".join([*(code for code, _ in self._steps(statement)), statement.code])
            comment = statement.comment and f"  {statement.comment}"
            calls.append(f"{statement.remarks}check_example({json.dumps(name)}, {_quoted(code)}){comment}")
        return "from bvhelper import check_example\n\n" + "\n".join(calls)

    def _steps(self, statement: Statement) -> Iterator[tuple[str, Role]]:
        needed = self._needs[statement] - self.kept
        made = {name for each in needed if not each.is_definition for name in each.binds}
        # Any call that was given one of its values may have changed it, as it would have in Jupyter.
        earlier = {
            each
            for each in self._above(statement)
            if each.cell is statement.cell and each in self._loose and each.is_expression
            if any(self._binder(name, each) in needed for name in each.reads & made)
            if statement.worth or (each in self.shown and not each.reads & self._answers.keys())
        }
        for each in sorted(
            needed | (earlier | self._all_needs(earlier)) - self.kept, key=self._place.__getitem__
        ):
            is_own = self.owner(each) in ("", self.owner(statement))
            is_needed = each in needed and not each.worth
            yield each.code, "needs" if is_needed else "earlier" if is_own else "another"

    def _needed_by(self, statement: Statement) -> set[Statement]:
        """The loose lines above it that make the values which it uses, or that act on those."""
        needed = {each for each in self._above(statement) if each.cell is statement.cell and _seeds(each)}
        made: dict[str, list[Statement]] = {}
        for name in statement.reads:
            if (binder := self._binder(name, statement)) in self._loose and binder and not binder.is_import:
                needed.add(binder)
                since = self._every[self._place[binder] + 1 : self._place[statement]]
                made[name] = [each for each in since if each in self._loose and name in each.reads]
            elif binder and not binder.is_definition and not self._calls_an_answer(statement):
                above = (each for each in self._above(statement) if each.cell is statement.cell)
                made[name] = [each for each in above if each in self._loose and name in each.reads]
        for name, users in made.items():
            # A line that only looks at a supplied value, as `table.shape` does, leads up to nothing.
            is_own = self._binder(name, statement) in self._loose
            needed |= {
                each
                for each in users
                if name in each.acts_on and not self._calls_an_answer(each) and (is_own or not each.worth)
            }
        self._needs[statement] = (needed & self._loose) | self._all_needs(needed)
        if not self.owner(statement) and statement.is_expression:
            # Such as `words`, below `sort_in_place(words)`.
            needed |= {each for users in made.values() for each in users if self._calls_an_answer(each)}
        return (needed & self._loose) | self._all_needs(needed)

    def _calls_an_answer(self, statement: Statement) -> bool:
        return any(self._answers[name].is_definition for name in statement.reads & self._answers.keys())

    def _all_needs(self, statements: Iterable[Statement]) -> set[Statement]:
        return set().union(*(self._needs[each] for each in statements))

    def _above(self, statement: Statement) -> list[Statement]:
        return self._every[: self._place[statement]]

    def _binder(self, name: str, statement: Statement) -> Statement | None:
        return next((each for each in reversed(self._above(statement)) if name in each.binds), None)

    def _is_recordable(self, statement: Statement) -> bool:
        """Students get what is recorded, so it must not come of a variable or a concept question."""
        used = self.names_used(statement) & self._answers.keys()
        return all(takes_arguments(name, self._answers[name].code) for name in used)

    def _kept(self, hidden: set[Statement], seen: set[Statement]) -> set[Statement]:
        """The loose lines that stay in their cells: those of no example, and all that other code needs."""
        kept = {each for each in self._loose if each.is_import or each not in hidden | seen}
        waiting = [each for each in self._every if each in kept or each not in self._loose]
        while waiting:
            user = waiting.pop()
            for name in sorted(user.reads - user.binds):
                # A function may use a name that is defined below it.
                below = (each for each in self._every if name in each.binds and user.is_definition)
                if (binder := self._binder(name, user) or next(below, None)) is None:
                    continue
                if binder in self._loose and binder not in kept:
                    if binder not in seen and not user.is_definition:
                        raise user.cell.error_at(
                            user.first,
                            f"students get this line, but `{name}` belongs to a scored example, from "
                            f"{binder.cell.where(binder.first)}. Give it points, or a value of its own.",
                        )
                    kept.add(binder)
                    waiting.append(binder)
        return kept

    def _refuse_unclear_points(self, statement: Statement) -> None:
        def error(advice: str) -> Exception:
            return statement.cell.error_at(statement.last, advice)

        comment, reword = statement.comment, "If the comment gives no marks, word it another way."
        if statement.regions or not comment:
            return
        if statement.worth is None:
            is_counted, is_named = has_a_count(comment), names_points(comment)
            if statement in self._loose and statement.is_expression:
                is_doubtful = is_named or bool(re.match(r"#+\W*\d", comment))
            else:
                is_doubtful = is_counted and is_named and bool(self.owner(statement))
            is_doubtful |= bool(re.match(r"#+ *[\d.]+ *:", comment) and self.owner(statement))
            if is_doubtful or (is_like_worth(comment) and self.owner(statement)):
                raise error(f"the points in `{comment}` cannot be read. Write them as in {FORM}. {reword}")
            if statement in self._loose and self.owner(statement) and _HIDING.match(comment):
                raise error(f"students see every example that has no points. To hide this one, write {FORM}.")
        elif late := _LATE_SETTING.search(statement.worth.on):
            raise error(
                f"`{late[1]}` would be taken for the words that students are told. Put it before the "
                f"colon, as in `# 2 points, {late[1]}: a large input`. Or word it another way."
            )
        elif not self.owner(statement) or statement not in self._loose:
            raise error(
                "this line has points, but uses no answer that is above it. An answer is a `def`, a `class` "
                f"or an assignment, with solution markers. {reword}"
            )
        elif not statement.is_expression:
            raise error(
                "points go on a call or another expression, with no `assert` or `=`. The solution supplies "
                f"the result. {reword}"
            )
        elif not statement.worth.points:
            raise error(
                "an example cannot have 0 points. Give it some, or no comment to show it to students."
            )

    def _refuse_leaks(self, seen: set[Statement]) -> None:
        def story(statement: Statement) -> list[str]:
            lines = sorted([*self._needs[statement], statement], key=self._place.__getitem__)
            return [ast.dump(each.node) for each in lines]

        for scored in self.scored:
            for shown in self.shown if scored in seen else ():
                if scored in self._needs[shown]:
                    raise shown.cell.error_at(
                        shown.last,
                        "students would see this example, and with it the scored one in "
                        f"{scored.cell.where(scored.last)}. Give it points, or values of its own.",
                    )
            if same := next((shown for shown in self.shown if story(shown) == story(scored)), None):
                raise scored.cell.error_at(
                    scored.last,
                    f"students are shown this very example, in {same.cell.where(same.last)}. Change one.",
                )

    def _refuse_setting_globals(self) -> None:
        """An example's names are its own, so an answer would not see the value."""
        for line in (each for each in self._every if each in self._loose):
            again = {name for name in line.binds if self._binder(name, line) and not line.is_import}
            for name, last in self._answers.items():
                is_above = last.is_definition and self._place[last] < self._place[line]
                if is_above and (clash := again & reached([name], self._graph)):
                    raise line.cell.error_at(
                        line.first,
                        f"an example cannot set `{min(clash)}`, which {name} uses. Choose another name, or "
                        "make it a parameter.",
                    )


def _seeds(statement: Statement) -> bool:
    return bool(re.match(r"[\w.]*seed\(", statement.code))


def _quoted(code: str) -> str:
    """As a string that reads like the code itself."""
    if "\n" not in code or '"""' in code or "'''" in code:
        return repr(code)
    return "r" * ("\\" in code) + '"""\n' + textwrap.indent(code, "    ") + '\n"""'
