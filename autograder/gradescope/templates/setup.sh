#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image in which every submission is graded.
set -euo pipefail
cd /autograder/source
export HOME=/root DEBIAN_FRONTEND=noninteractive UV_NO_CACHE=1

apt-get update -qq
apt-get install -y -qq --no-install-recommends ca-certificates libseccomp2 python3-venv

# uv uses the image's Python if that is the instructor's version, and fetches that version if not.
python3 -m venv /opt/bvkit/installer
/opt/bvkit/installer/bin/pip install --quiet --no-cache-dir uv
export PATH=/opt/bvkit/env/bin:/opt/bvkit/installer/bin:$PATH UV_PYTHON_INSTALL_DIR=/opt/bvkit/python
uv venv --python "$(cat python-version)" /opt/bvkit/env
export VIRTUAL_ENV=/opt/bvkit/env
uv pip install --compile-bytecode --requirement requirements.txt --constraint constraints.txt

packages=$(python -c 'import site; print(site.getsitepackages()[0])')
cp -r kit/. "$packages"
python -m compileall -q "$packages/autograder" "$packages/bvcore" "$packages/bvhelper.py"

if [ -f more-setup.sh ]; then
    bash -e more-setup.sh
fi

# The build fails here unless code can be confined, and the solution scores as it did on the instructor's machine.
bash run_autograder --prepare
