"""Run the `python` and `sh` blocks of Markdown pages, each page in its own process and folder."""

import contextlib
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_page(page: Path) -> str:
    blocks, names = BLOCK.findall(page.read_text(encoding="utf-8")), {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for language, code in blocks:
            if language == "sh":
                subprocess.run(["bash", "-ec", code], check=True, stdout=subprocess.DEVNULL)
            else:
                with contextlib.redirect_stdout(None):
                    exec(compile(code, f"<example in {page.name}>", "exec"), names)
    return f"{page.name}: {len(blocks)} examples ran"


if __name__ == "__main__":
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        print(*pool.map(run_page, [Path(name).resolve() for name in sys.argv[1:]]), sep="\n")
