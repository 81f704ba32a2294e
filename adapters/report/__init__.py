"""A study's report: one HTML file that stands alone, and the same in Markdown, CSV and JSON."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import attrs
import jinja2

from ...application.study.commentary import Commentary
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.review.text import split_lines
from ...domain.structuring import unstructure
from ...domain.study import formatting
from ...domain.study.design import Study
from ...domain.study.summary import Summary
from ...domain.text import one_line
from ..storage.paths import no_links
from ..storage.results import Results
from .charts import charts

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
        _write(folder / "cells.csv", _cells(summary))
        _write(folder / "games.csv", _games(results))
    except OSError as error:
        where = error.filename or folder
        raise SetupError(f"{where}: cannot be written: {error.strerror}.") from None
    return files


def render(page: str, study: Study, summary: Summary, commentary: Commentary | None) -> str:
    """Fill in a template. Every value is escaped for the page that it lands in."""
    is_html = page.endswith(".html")
    environment = jinja2.Environment(
        autoescape=is_html,
        finalize=None if is_html else _as_markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    template = (files(__package__) / f"{page}.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        study=study,
        summary=summary,
        commentary=commentary,
        formatting=formatting,
        charts=charts(summary) if is_html else {},
        labels=len(formatting.cell_labels(summary)[0]),
        found=formatting.other_findings(summary),
        splits=[*split_lines(summary.by)],
        strategies={
            arm.strategy: arm.model_options.strategy for arm in study.arms if arm.strategy != "none"
        },
        version=version("warcoach"),
    )


def _as_markdown_text(value: object) -> str:
    text = one_line(str(value)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", text)


def _cells(summary: Summary) -> Iterator[JsonObject]:
    for cell in summary.cells:
        row = unstructure(cell)
        row["win_rate_low"], row["win_rate_high"] = row.pop("interval")
        yield row


def _games(results: Results) -> Iterator[JsonObject]:
    study = results.study
    for game in results.games():
        arm, setup = study.arm_of(game.index), study.match(game.index)[0]
        plain = attrs.asdict(attrs.evolve(game, review=None))
        usage = plain.pop("usage")
        del plain["traceback"], plain["advisor"], plain["review"]
        yield {
            "index": game.index,
            "arm": arm.name,
            "strategy": arm.strategy,
            "map": setup.map,
            "deployment": setup.deployment,
            "opponent": setup.opponent,
            **{name: setup.options.get(name) for name in study.draws if name != "map"},
            "seed": study.seed_of(game.index),
            "side": study.side_of(game.index),
            **plain,
            **usage,
            "cost": None if game.usage.unpriced else game.usage.cost,
            "models": ", ".join(game.models),
            "replay": results.replay_path(game.index).relative_to(results.folder).as_posix(),
        }


def _write(path: Path, rows: Iterable[JsonObject]) -> None:
    # Without the byte-order mark, Excel garbles accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(map(_inert, row.values()))


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    So does what follows a semicolon, where spreadsheets in many countries start a new cell.
    """
    if not isinstance(value, str):
        return value
    parts = one_line(value).split(";")
    return ";".join(
        "'" * part.lstrip(' "').startswith(("=", "+", "-", "@")) + part for part in parts
    )
