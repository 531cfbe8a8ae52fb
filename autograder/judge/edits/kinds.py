"""What an edit is, and the words for each kind."""

import ast
from enum import Flag, auto
from typing import NamedTuple

from autograder.judge.edits.text import MAX_QUOTED, Splices, Text, printable


class For(Flag):
    """Who makes an edit."""

    # The audit of hidden checks. Courses name its harmless mutants, so one more would fail their audits.
    CHECKS = auto()
    # The audit of nbgrader's tests.
    TESTS = auto()
    HINTS = auto()
    AUDITS = CHECKS | TESTS
    # Edits to text, lists, conditions and statements. The audit of hidden checks makes none of them.
    WIDE = TESTS | HINTS
    ALL = CHECKS | TESTS | HINTS


class Kind(NamedTuple):
    # What was wrong with code that the edit mends. It never says what to write.
    slip: str
    # What the edit does to right code, if an audit makes it.
    change: str = ""


# Each is named for its slip, as in the class report. The likeliest come first.
KINDS = {
    "a wrong axis": Kind("{} works along the wrong axis", "another axis"),
    "a missing axis": Kind("{} does not say which axis to work along"),
    "an end without a return": Kind("the function can come to its end after {} without returning its result"),
    "an early return": Kind(
        "{} is inside the loop, so it ends the function before the loop has had all its turns",
        "a return moved out of its loop",
    ),
    "print for return": Kind("{} shows a value, but does not hand it back to the caller"),
    "return for print": Kind("{} hands a value back, but does not show it", "print in place of return"),
    "a missing return": Kind("the value of {} is worked out, but not returned"),
    "a result that is thrown away": Kind(
        "{} gives a new value and changes nothing, and that value is not kept"
    ),
    "a method that returns nothing": Kind(
        "{} works in place and gives `None`, which is then used as a value"
    ),
    "a start inside the loop": Kind("{} is inside the loop, so it starts afresh on every turn"),
    "a list changed in its loop": Kind("the loop runs over {} while changing it, which upsets the loop"),
    "a shared default": Kind("the default {} is made only once, so every call shares it"),
    "state shared by all objects": Kind("{} belongs to the class, so all its objects share one value"),
    "shared rows": Kind("{} repeats one and the same inner value, so a change to one shows in all"),
    "a missing self": Kind("{} is a plain name, which is not the same as the object's own attribute"),
    "a method without self": Kind("the method {} has no parameter for the object itself"),
    "a changed argument": Kind("the function changes the caller's {}, which it should leave as it is"),
    "an argument overwritten in a loop": Kind("{} overwrites {}, which the loop's next turn needs as it was"),
    "an unknown name": Kind("{} stands where something else is meant"),
    "quotes too many": Kind("{} is in quotes, so it is text and not the value that it spells"),
    "a missing refusal": Kind("an input that should raise an error gets as far as {}"),
    "a missing base case": Kind("the recursion lacks a case that should be settled before {}"),
    "upper and lower case": Kind("upper and lower case are not dealt with in {}"),
    "spaces that are kept": Kind("{} still has characters at its ends that should go"),
    "a text that is not split": Kind("{} is still one text, where its pieces are needed"),
    "a missing copy": Kind("{} is the same object and not a copy, so a change to one changes both"),
    "a wrong direction": Kind("{} runs in the opposite order to the one that is needed"),
    "a missing option": Kind("{} needs one more argument or option"),
    "missing values that are kept": Kind("{} still has missing values"),
    "repeats that are kept": Kind("{} still has repeats"),
    "a missing sort": Kind("{} is not in the order that is needed"),
    "a wrong key": Kind("{} in {} is not the key that is needed", "another key"),
    "a missing call": Kind("{} names a function, but does not call it"),
    "an error that is not raised": Kind("{} does not raise an error"),
    "a wrong exception": Kind("{} is not the kind of error that is needed here", "another exception"),
    "a dictionary for its values": Kind("{} is the dictionary itself, where its values are needed"),
    "a score for an error": Kind("{} gives a score, for which higher is better, where an error is needed"),
    "a half rounded to even": Kind("{} rounds a half to the even neighbour, which is not the rule here"),
    "a value too many": Kind("{} has a value that is not asked for"),
    "a spare axis": Kind("{} has a spare axis of length one"),
    "a list for an array": Kind("{} is a list, where an array is needed"),
    "an array of integers": Kind("{} can hold only whole numbers, so fractions stored in it are cut off"),
    "an unwanted option": Kind("the option {} is not wanted here", "an option left out"),
    "a step too many": Kind("the step {} does not belong", "a step left out"),
    "an argument too many": Kind("the argument {} in {} is not wanted here"),
    "a call too many": Kind("{} is not a function, and cannot be called"),
    "a list too many": Kind("{} wraps its value in a list that does not belong"),
    "a term too many": Kind("the term {} in {} does not belong", "a term left out"),
    "a factor too many": Kind("the factor {} in {} does not belong", "a factor left out"),
    "a division too many": Kind("the division by {} does not belong", "a division left out"),
    "a condition too many": Kind("the condition {} does not belong", "a condition left out"),
    "a statement too many": Kind("{} is a step too many", "a statement left out"),
    "a wrong function": Kind("{} is not the function that is needed here", "another function"),
    "a wrong sign": Kind("a sign in {} is wrong", "another sign"),
    "a wrong kind of division": Kind("{} uses the wrong kind of division", "another kind of division"),
    "a rounding the wrong way": Kind("{} rounds the wrong way"),
    "a wrong operator": Kind("{} joins its two sides with the wrong operator", "another operator"),
    "a wrong boundary": Kind("{} goes the wrong way when its two sides are equal", "a boundary moved"),
    "a wrong comparison": Kind("{} is not the comparison that is needed", "another comparison"),
    "and for or": Kind("{} joins its conditions in the wrong way", "`and` and `or` exchanged"),
    "half a comparison": Kind("{} in {} is a condition of its own, and is not compared with anything"),
    "a condition the wrong way round": Kind(
        "the condition {} is the wrong way round", "a condition reversed"
    ),
    "a total that is overwritten": Kind("{} replaces the running total, and so loses what it held"),
    "a value that is added on": Kind(
        "{} builds on the old value, which it should not", "a total overwritten"
    ),
    "a wrong start": Kind("{} starts from the wrong value", "another starting value"),
    "a wrong bound": Kind("{} starts or stops in the wrong place", "a bound moved"),
    "a wrong index": Kind("{} picks the wrong position", "another index"),
    "a wrong divisor in a variance": Kind("{} divides by the wrong count", "another divisor in a variance"),
    "rows and columns swapped": Kind(
        "{} has its rows and columns the wrong way round", "a transpose left out"
    ),
    "a vector that needs a second axis": Kind("{} has one axis, and does not line up with the other side"),
    "a wrong order": Kind("the parts of {} are in the wrong order", "two parts exchanged"),
    "a wrong grouping": Kind("the operations in {} are not done in the order that is needed"),
    "a statement indented too far": Kind(
        "{} is inside {}, where it does not belong", "a statement moved out of its block"
    ),
    "a statement outside its block": Kind(
        "{} is outside {}, and so does not run when it should", "a statement moved into a block"
    ),
    "a wrong way out of a loop": Kind(
        "{} is not what the loop should do here", "`break` and `continue` exchanged"
    ),
    "a loop that goes on": Kind("the loop goes on after {} has found its case"),
    "branches that overlap": Kind("{} is tried even when the branch above it has been taken"),
    "a branch that is skipped": Kind("{} is tried only if the branch above it was not taken"),
    "branches in the wrong order": Kind("{} comes too late, since an earlier branch takes its cases"),
    "a value overwritten too soon": Kind("{} changes a value whose old state {} still needs"),
    "statements in the wrong order": Kind("{} and {} are in the wrong order"),
    "a wrong truth value": Kind("{} in {} is the wrong way round", "True and False exchanged"),
    "a sign that should not count": Kind("{} can be negative, and its sign should not count"),
    "a missing square or root": Kind("a square or a square root is missing at {}"),
    "a missing sum or mean": Kind("{} still holds several numbers, which should be combined"),
    "a loop over the wrong thing": Kind("looping over {} does not give the items that the loop expects"),
    "an if for a loop": Kind("{} acts only once, where it may be needed several times"),
    "a loop for an if": Kind("{} repeats, where once is enough"),
    "a wrong type": Kind("{} is not of the type that is needed here"),
    "a missing rounding": Kind("{} is not rounded as it should be"),
    "a wrong option": Kind("the option {} has the wrong value"),
    "a wrong number": Kind("the number {} in {} is not the right one", "another number"),
    "a wrong text": Kind("the text {} is not quite what is needed", "another text"),
    "a wrong result": Kind("{} does not give the right value for its case", "nothing returned"),
    "a wrong variable": Kind("{} in {} is not the variable that is needed here"),
    "a fixed size": Kind("the number {} in {} is fixed, but should depend on the size of the data"),
    "a size from outside": Kind(
        "{} in {} is set outside the function, but should depend on the size of the data"
    ),
    "off by one": Kind("{} is off by one"),
    "an incomplete condition": Kind("the condition {} leaves out something that also matters"),
    "a missing term": Kind("a term is missing at {}"),
    "a missing factor": Kind("a factor or a divisor is missing at {}"),
    "a whole for a part": Kind("all of {} is used, where only a part of it is needed"),
    "a missing step": Kind("{} needs one more step before it is used"),
    "a missing condition": Kind("{} takes in every case, though some should be left out"),
    "an empty argument": Kind("the function does not deal with an empty {}"),
    "a wrong condition": Kind("the condition {} does not pick out the right cases"),
    "a missing case": Kind("a special case needs handling of its own before {}"),
    "a missing statement": Kind("a step is missing before {}"),
    "a missing statement after": Kind("a step is missing after {}"),
    "a wrong value": Kind("{} does not work out the value that is needed there"),
}
# An added case can hide a slip in the cases that are there, so these are tried after all other exact kinds.
ADDED_CASES = {"a missing refusal", "a missing base case", "an empty argument"}
# These say where a slip is, but little of what it is.
VAGUE = {
    "a wrong condition",
    "a missing case",
    "a missing statement",
    "a missing statement after",
    "a wrong value",
    "a missing step",
}
# With these, a formula can be tuned until it fits a few results.
BY_TUNING = {"a wrong number", "off by one", "a wrong operator", "a term too many", "a factor too many"}
BY_TUNING |= {"a missing term", "a missing factor", "a fixed size", "a missing square or root"}
BY_TUNING |= {"a size from outside"}
BORROWED_PARTS = VAGUE | {"a missing term", "an incomplete condition", "a whole for a part"}
# These seldom mend some calls, and spoil none, by luck.
TELLING = {"a wrong boundary", "a wrong kind of division", "upper and lower case", "spaces that are kept"}
TELLING |= {"a missing return", "print for return", "a start inside the loop", "a total that is overwritten"}
TELLING |= {
    "a result that is thrown away",
    "a list changed in its loop",
    "half a comparison",
    "a missing call",
}
# These change how numbers are laid out, and not how they are worked out.
OF_LAYOUT = {"a wrong axis", "a missing axis", "a value too many", "a spare axis", "a list for an array"}
OF_LAYOUT |= {"rows and columns swapped", "a vector that needs a second axis"}

WRONG_AXIS = "a sum, mean or sort ran along the wrong axis, or over the whole array"
# How right code behaves after an edit, by its kind or its swap. Only these are worth telling a student.
_AS_IF: dict[object, str] = {
    "a wrong axis": WRONG_AXIS,
    "a wrong divisor in a variance": "a variance divided by the wrong count",
    "a wrong boundary": "a tie went the wrong way",
    ("mean", "sum"): "a sum were taken where a mean is needed",
    ("sum", "mean"): "a mean were taken where a sum is needed",
    ("mean", "median"): "a median were taken where a mean is needed",
    ("var", "std"): "a standard deviation were used where a variance is needed",
    ("std", "var"): "a variance were used where a standard deviation is needed",
    ("argmin", "argmax"): "the largest were picked where the smallest is needed",
    ("argmax", "argmin"): "the smallest were picked where the largest is needed",
    **dict.fromkeys([("**", ""), ("square", "")], "a square or other power were left out"),
    ("sqrt", ""): "a square root were left out",
    ("T", ""): "a transpose were left out",
}


class Edit(NamedTuple):
    kind: str
    # The code that its words quote. The first gives its line.
    about: tuple[ast.AST, ...]
    splices: Splices
    made_for: For = For.HINTS
    # The word or sign that it takes out, and the one that it puts in. Like edits have the same.
    swap: tuple[str, str] = ("", "")

    @property
    def line(self) -> int:
        return getattr(self.about[0], "lineno", 0)

    @property
    def as_if(self) -> str:
        return _AS_IF.get(self.kind) or _AS_IF.get(self.swap, "")

    def slip(self, text: Text) -> str:
        quoted = [heading(text, node) for node in self.about]
        if isinstance(name := self.about[0], ast.Name) and len(quoted) == 1:
            namesakes = [each for each in text.names if (each.id, each.lineno) == (name.id, name.lineno)]
            quoted[0] += f" in {heading(text, text.around(name))}" if namesakes[1:] else ""
        if self.kind == "a step too many":
            # The step is what is left when the part that stays is taken out.
            (_, kept_from, _), (kept_to, _, _) = self.splices[:2]
            quoted = [text.quoted(self.about[0], slice(kept_from, kept_to))]
        return KINDS[self.kind].slip.format(*quoted)


def heading(text: Text, node: ast.AST) -> str:
    """A block is quoted by its first line."""
    if isinstance(node, ast.FunctionDef):
        return f"`{printable(node.name, MAX_QUOTED)}`"
    match node:
        case (
            ast.If(test=last) | ast.While(test=last) | ast.For(iter=last) | ast.With([*_, ast.withitem(last)])
        ):
            head = ast.Pass(**{name: getattr(node, name) for name in ("lineno", "col_offset")})
            head.end_lineno, head.end_col_offset = last.end_lineno, last.end_col_offset
            quoted = text.quoted(head)
            return quoted[:-1] + ")" * (quoted.count("(") - quoted.count(")")) + "`"
    return text.quoted(node)
