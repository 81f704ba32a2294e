"""The code blocks of the pages under docs/."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def load(code, folder):
    (folder / "guide.py").write_text(code, "utf-8")
    return runpy.run_path(str(folder / "guide.py"))
