"""One student's work with every kind of picture and output, in each kind of assignment."""

import io
import json
from base64 import b64encode

import plain
import tiny
from PIL import Image

from autograder.course.releasing.release import release
from autograder.files import write_whole


def picture(colour, form="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (90, 40), colour).save(file, form)
    return b64encode(file.getvalue()).decode()


def drawing(colour):
    shape = f'<circle cx="20" cy="20" r="18" fill="{colour}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">{shape}</svg>'


def encoded(text):
    return b64encode(text.encode()).decode()


MODEL, ASKED, AT_THE_TOP = picture("black"), picture("grey"), picture("teal")
PASTED = {
    "image.png": {"image/png": picture("red")},
    "my photo.jpg": {"image/jpeg": picture("orange", "JPEG")},
    "moving.gif": {"image/gif": picture("gold", "GIF")},
    "lines.svg": {"image/svg+xml": encoded(drawing("green"))},
}
EMBEDDED = picture("blue")
WRITTEN = rf"""It is $\pm$5, or \(x^2\), where
\begin{{align}}
a &= b \\
  &= \frac{{c}}{{2}}
\end{{align}}

![sketch](attachment:image.png) <img src="attachment:my%20photo.jpg" width="60">
![moving](attachment:moving.gif) ![lines](attachment:lines.svg) ![embedded](data:image/png;base64,{EMBEDDED})

<script>alert(1)</script><div style="position:fixed;inset:0">A cover</div> ![far](http://127.0.0.1:9/a.png)"""
CODE = rf"""from IPython.display import HTML, JSON, SVG, Latex, Markdown, Math, display
import matplotlib.pyplot as plt
import pandas as pd

display(SVG({drawing("purple")!r}))
display(Math(r"\sqrt{{7}}"), Latex(r"$$\sum_i y_i$$"), Markdown("**In " + "bold**"))
display(HTML("<i style='color:red' onclick='alert(1)'>In " + "HTML</i><script>alert(1)</script>"))
display(JSON({{"in json": 6 * 7}}), pd.DataFrame({{"column": [1, 2]}}))
display("stale" * 2, display_id=True).update("fresh" * 2)
plt.figure(figsize=(3, 1)).gca().plot([1, 2])
plt.show()
for step in range(3000):
    print("step", step)
"the " + "result"
"""
KINDS = ("checked", "ordinary", "mixed")


def hand_in(course, engine, kind, code=CODE):
    """Returns the assignment's id. Its questions `why` and `own` are marked by hand."""
    master, name = tiny.master(), "ps" if kind == "ordinary" else tiny.ID
    cells = {cell["id"]: cell for cell in master["cells"]}
    cells["why"].update(source="MODEL ![m](attachment:m.png)", attachments={"m.png": {"image/png": MODEL}})
    cells["question"].update(
        source="Why square? ![asked](attachment:a.png)",
        attachments={"a.png": {"image/png": ASKED}},
    )
    added = {"own": plain.by_hand("own", plain.solution("pass", ""), 1, "code")}
    if kind != "checked":
        added["y"] = plain.answer("y", plain.solution("y = 1", ""))
        added["y_test"] = plain.graded("y_test", "assert y\n" + plain.hidden("assert y == 1, 'SECRET'"))
    # One checked question has no self-check in the master.
    master["cells"] = [cell for cell in master["cells"] if cell["id"] != "check_centre"]
    if kind == "ordinary":
        master["cells"] = [cells[key] for key in ("title", "question", "why", "end")]
    master["cells"] += [cell | {"id": key} for key, cell in added.items()]
    master["metadata"]["kernelspec"] = plain.PYTHON
    write_whole(course.source(name) / f"{name}.ipynb", json.dumps(master))
    release(course, name, engine)

    work = json.loads((course.release(name) / f"{name}.ipynb").read_bytes())
    sources = tiny.RIGHT | {"centre": "def centre(x):\n    return np.median(x)", "own": code, "y": "y = 2"}
    for cell in work["cells"]:
        cell["source"] = sources.get(cell.get("id"), cell["source"])
        if cell.get("id") == "why":
            # An earlier release left the model answer's picture there.
            cell.update(source=WRITTEN, attachments=PASTED | {"m.png": {"image/png": MODEL}})
    note = plain.text("![sketch](attachment:image.png)")
    work["cells"].insert(1, note | {"attachments": {"image.png": {"image/png": AT_THE_TOP}}})
    write_whole(course.submitted("s1", name) / f"{name}.ipynb", json.dumps(work))
    return name
