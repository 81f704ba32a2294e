"""CSV for spreadsheets."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from ...domain.frozen import JsonObject
from ...domain.structuring import unstructure
from ...domain.study.summary import Summary
from ...domain.text import one_line
from ..storage.results import Results


def write_cells(path: Path, summary: Summary) -> None:
    rows = []
    for cell in summary.cells:
        row = unstructure(cell)
        row["win_rate_low"], row["win_rate_high"] = row.pop("interval")
        rows.append(row)
    _write(path, rows)


def write_games(path: Path, results: Results) -> None:
    _write(path, _games(results))


def _games(results: Results) -> Iterator[JsonObject]:
    study = results.study
    for game in results.games():
        arm, setup = study.cell(study.cell_of(game.index))[0], study.match(game.index)[0]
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
