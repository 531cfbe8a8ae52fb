"""What students read of a rubric item, from a master or from the gradebook."""

import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.model.first_sentence import UNNAMED, text_and_note
from autograder.model.mark_scheme import follow_master, is_behind, read_scheme
from autograder.model.rubric import Item, Rubric, Ticks, masters_id

ENDS = [
    ". ",
    ".",
    "! ",
    "? ",
    "; ",
    "… ",
    "... ",
    "。",
    "！",
    "；",
    "। ",
    "۔ ",
    "؟ ",
    "։ ",
    "። ",
    " - ",
    " -- ",
    " — ",
]
ENDS += [
    "—",
    " (",
    " [",
    " {",
    "（",
    " <!-- ",
    "<br>",
    " // ",
    " # ",
    " | ",
    " → ",
    " -> ",
    ".\n  ",
    "\n  ",
    "\n  - ",
]
STARTS = ["**Note:** ", "2 of ", "*Only* ", '"', "'", "be ", "Übrigens ", "给 ", "$x$ ", "`x` ", "_", "¿"]


def scheme_of(source):
    master = plain.assignment(plain.by_hand("q", source, 2))
    return read_scheme(master.questions["q"], master.options)


def read(item):
    return scheme_of(f"Model.\n\n**Rubric.**\n\n- 1 point: {item}").rubric.items[0]


@given(
    st.sampled_from(["says why", "uses $x^2$", "说明原因", "gives 0.5"]),
    *map(st.sampled_from, (ENDS, STARTS)),
)
@settings(max_examples=1500)
def test_no_note_is_read_however_it_starts(sentence, end, start):
    item = read(f"{sentence}{end}{start}zebra is fine")
    assert item.text.lower() == sentence and "zebra" in item.note
    assert text_and_note(item.text) == (item.text, "")


@pytest.mark.parametrize(
    "sentence",
    [
        "Uses 0.5 as the threshold, e.g. with `x.mean(). Or` np.mean",
        "Gives f(x, y) at (1, 2) in part (a), as in eq. 3",
        "Divides by n - 1, and not by the well-known n",
        "Names *data* and the **bias–Variance** trade-off",
        "Shows that k <= 5 and a/b > 10%",
        "Right formula: $a. B$",
        "Doesn't call it “noise”",
        "कारण बताता है",
        "说明原因，并举例",
    ],
)
def test_a_whole_sentence_is_read(sentence):
    assert (read(sentence + ".").text, read(sentence + ".").note) == (sentence, "")


@pytest.mark.parametrize(
    ("item", "text"),
    [
        ("**Says why.** be kind", "**Says why**"),
        ("**Says why. Be kind**", "**Says why**"),
        ('says "noise." 2 will do', 'Says "noise"'),
        ("finds $x = 1.$ be kind", "Finds $x = 1.$"),
        ("gives a price of $5. Take $6 too", "Gives a price of"),
        ("says why **Hinweis:** sei nett", "Says why"),
        ("says why, but accept a sketch", "Says why"),
        ("names a tree etc. be kind", "Names a tree etc"),
        ("says that the errors of\n  either sign count", "Says that the errors of either sign count"),
        ("says why\n  - Give 0.5 points for a sketch", "Says why"),
        ("อธิบายเหตุผล ให้คะแนนง่าย", "อธิบายเหตุผล"),
        ("[be kind] says why", UNNAMED),
    ],
)
def test_doubt_shows_less(item, text):
    assert [each.text for each in scheme_of(f"Rubric\n- 1 point: {item}").rubric.items] == [text]


def test_a_saved_rubric_shows_less_and_keeps_its_ticks():
    texts = ["Says why. **Note:** be generous with anything at all that is close", "Says why"]
    items = [Item(id=masters_id(text, 0), points=1, text=text).model_dump() for text in texts]
    saved = Rubric.model_validate({"items": items, "based_on": "an earlier reading"})
    ticks = Ticks(shares={items[0]["id"]: 1})
    assert saved.lines(ticks, 2) == (("Says why", 1, 1), ("Says why", 0, 1))
    master = scheme_of("Rubric\n" + "\n".join(f"- 1 point: {text}." for text in texts)).rubric
    assert not is_behind(saved, master)
    assert [item.id for item in follow_master(saved, master).items] == [item["id"] for item in items]


def test_what_staff_typed_for_students_stays():
    typed = Item(id=masters_id("Says why", 0), points=1, text="Says why. See the notes (week 2).")
    assert Rubric(items=[typed]).items[0].text == "Says why. See the notes (week 2)."
