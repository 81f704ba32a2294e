"""A study's report: one HTML file that stands alone, and the same in Markdown, CSV and JSON."""

import json
from collections.abc import Sequence
from pathlib import Path

import attrs

from ...domain.errors import SetupError
from ...domain.study.commentary import Commentary
from ...domain.study.summary import Summary
from ..storage.paths import no_links
from ..storage.results import Results
from .pages import render
from .sheets import write_cells, write_games

FORMAT = "warcoach-report"
VERSION = 1


def write_report(
    folder: Path, results: Results, summary: Summary, commentary: Commentary | None = None
) -> Sequence[Path]:
    """Returns the files, the HTML first."""
    figures = {"format": FORMAT, "version": VERSION, **summary.to_dict()}
    figures["commentary"] = commentary and {"model_written": True, **attrs.asdict(commentary)}
    texts = {
        "report.html": render("report.html", results.study, summary, commentary),
        "report.md": render("report.md", results.study, summary, commentary),
        "report.json": json.dumps(figures, indent=1) + "\n",
    }
    try:
        files = [no_links(folder, name) for name in (*texts, "cells.csv", "games.csv")]
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")
        write_cells(folder / "cells.csv", summary)
        write_games(folder / "games.csv", results)
    except OSError as error:
        where = error.filename or folder
        raise SetupError(f"{where}: cannot be written: {error.strerror}.") from None
    return files
