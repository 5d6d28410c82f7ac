"""Run the `python` and `sh` blocks of a Markdown page, in order, in an empty folder."""

import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

page, names = Path(sys.argv[1]), {"__name__": "__main__"}
blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for language, code in blocks:
        if language == "sh":
            subprocess.run(["bash", "-ec", code], check=True)
        else:
            exec(compile(code, f"<example in {page.name}>", "exec"), names)
print(f"{page.name}: {len(blocks)} examples ran", file=sys.stderr)
