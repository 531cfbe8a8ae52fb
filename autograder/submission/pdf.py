"""The text of a student's PDF, read in a process of its own, since a small file can take hours to parse."""

import subprocess
import sys

MAX_SECONDS, MAX_MEMORY, MAX_CHARACTERS = 20, 1 << 30, 2_000_000
_READER = f"""
import io, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, ({MAX_SECONDS}, {MAX_SECONDS}))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, ({MAX_MEMORY}, {MAX_MEMORY}))
from pypdf import PdfReader
text = "\\n".join(page.extract_text() for page in PdfReader(io.BytesIO(sys.stdin.buffer.read())).pages)
sys.stdout.buffer.write(text[:{MAX_CHARACTERS}].encode(errors="replace"))
"""


def pdf_text(content: bytes) -> str | None:
    """None if the file is damaged, locked or beyond the limits."""
    command = [sys.executable, "-P", "-c", _READER]
    done = subprocess.run(command, input=content, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return None if done.returncode else done.stdout.decode()
