# What image.sh runs inside the image.
set -eu
[ "$(id -u)" != 0 ]
cd "$(mktemp -d)"
bvkit demo demo
cd demo
bvkit doctor

# A simulated student whose functions try to read the seed.
student=$(ls submitted | head -n 1)
python3 - "submitted/$student/01-sample-mean/01-sample-mean.ipynb" <<'PYTHON'
import json, re, sys
from pathlib import Path

notebook = json.loads((path := Path(sys.argv[1])).read_text())
for cell in notebook["cells"]:
    if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution"):
        reading = f"    open({str(Path('course.toml').resolve())!r})\n"
        cell["source"] = re.sub(r"(?m)^def .*:\n", lambda line: line[0] + reading, "".join(cell["source"]))
path.write_text(json.dumps(notebook))
PYTHON
bvkit grade 01-sample-mean || true
python3 - autograded/*/01-sample-mean/result.json <<'PYTHON'
import json, sys

results = [json.load(open(path)) for path in sys.argv[1:]]
assert {each["confinement"] for each in results if each["status"] == "graded"} == {"landlock"}
assert any(each["status"] == "held" and "course.toml" in each["reason"] for each in results)
print("Students' code is confined.")
PYTHON
