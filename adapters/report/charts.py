"""The report's charts, as SVG in data URLs. A browser runs nothing inside an image."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import matplotlib
from matplotlib.figure import Figure

from ...domain.study import formatting
from ...domain.study.statistics import Interval
from ...domain.study.summary import CellSummary, Summary
from ...domain.text import one_line

# Beyond this a chart is a smear. The tables have every row.
MOST_ROWS = 48
MOST_COLUMNS = 16

_WIDTH = 9.5
_BLUE, _ORANGE, _GREY = "#2166ac", "#c2571a", "#79828c"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "warcoach",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#b8bec5",
    "axes.axisbelow": True,
    "grid.color": "#e8eaed",
    "ytick.left": False,
}


@attrs.frozen
class _Row:
    label: str
    value: float
    interval: Interval
    counts: bool = True  # One that can give no verdict is grey, wherever it lies.


def charts(summary: Summary) -> Mapping[str, str]:
    """By name. A chart that would show nothing is left out."""
    drawers = {
        "effects": _effects,
        "latency": _gain_by_latency,
        "heat": _heat_map,
        "intervals": _win_rates,
        "balance": _balance,
        "bill": _bill,
    }
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the letters, so one that matplotlib's font lacks is no loss.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = ((name, draw(summary)) for name, draw in drawers.items() if summary.games)
        return {name: _data_url(figure) for name, figure in figures if figure}


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _short(label: str, most: int = 52) -> str:
    """It keeps both ends, since names such as paths often differ only in their last part."""
    text, end = one_line(label), (most - 1) // 2
    return text if len(text) <= most else f"{text[:end]}…{text[-end:]}"


def _colour(interval: Interval, middle: float) -> str:
    return _BLUE if interval[0] > middle else _ORANGE if interval[1] < middle else _GREY


def _forest(rows: Sequence[_Row], axis: str, middle: float) -> tuple[Figure, Any]:
    height = sum(0.4 if "\n" in row.label else 0.27 for row in rows)
    figure = Figure((_WIDTH, 0.9 + height), layout="constrained")
    axes = figure.subplots()
    for at, row in enumerate(rows):
        colour = _colour(row.interval, middle) if row.counts else _GREY
        axes.plot([100 * end for end in row.interval], [at, at], color=colour, linewidth=2)
        axes.plot(100 * row.value, at, "o", color=colour, clip_on=False)
    axes.axvline(100 * middle, color="#30353a", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.label for row in rows])
    axes.set(xlabel=axis, ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="x")
    return figure, axes


def _effects(summary: Summary) -> Figure | None:
    if not (summary.effects and summary.pairs):
        return None
    baseline = summary.effects[0].baseline
    rows = [
        _Row(
            _short(e.arm if e.baseline == baseline else f"{e.arm}, against the placebo", 64),
            e.difference,
            e.interval,
            counts=not e.reason,
        )
        for e in summary.effects[:MOST_ROWS]
        if e.interval and e.difference is not None
    ]
    axis = f"points of {formatting.MEASURES[summary.measure]} gained over {_short(baseline, 40)}"
    figure, axes = _forest(rows, axis, 0)
    axes.axvspan(-100 * summary.margin, 100 * summary.margin, color="#eef0f2", zorder=0)
    return figure


def _gain_by_latency(summary: Summary) -> Figure | None:
    rows = sorted(
        (e.latency, 100 * e.difference, 100 * e.interval[0], 100 * e.interval[1])
        for e in summary.effects
        if e.kind in ("main", "latency") and e.interval and e.difference is not None
    )
    if len(rows) < 2:
        return None
    figure = Figure((_WIDTH, 2.8), layout="constrained")
    axes, (seconds, gains, low, high) = figure.subplots(), zip(*rows, strict=True)
    axes.fill_between(seconds, low, high, color=_BLUE, alpha=0.12, linewidth=0)
    axes.plot(seconds, gains, "o-", color=_BLUE)
    axes.axhline(0, color="#30353a", linewidth=0.8)
    axes.set(xlabel="game seconds until advice lands", ylabel="points gained", xticks=seconds)
    axes.grid(axis="y")
    return figure


def _heat_map(summary: Summary) -> Figure | None:
    """Cells come arm by arm, so each row is one arm."""
    if summary.effects:
        return None
    cells, width = summary.cells, summary.setups
    head, *labels = formatting.cell_labels(summary)
    split = sum(name in ("Arm", "Advisor", "Strategy", "Bot", "Contract") for name in head)
    rows = [cells[at : at + width][:MOST_COLUMNS] for at in range(0, len(cells), width)][:MOST_ROWS]
    figure = Figure((_WIDTH, 1.1 + 0.5 * len(rows)), layout="constrained")
    axes = figure.subplots()
    rates = [[math.nan if c.win_rate is None else 100 * c.win_rate for c in row] for row in rows]
    mesh = axes.pcolormesh(rates, cmap="RdBu", vmin=0, vmax=100, edgecolors="white", linewidth=2)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            dark = cell.win_rate is not None and abs(cell.win_rate - 0.5) > 0.3
            text, ink = formatting.percent(cell.win_rate), "white" if dark else "#1b1f23"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=ink)
    columns = ["\n".join(_short(part, 18) for part in at[split:]) for at in labels[: len(rows[0])]]
    names = [_short(", ".join(labels[at * width][:split]), 44) for at in range(len(rows))]
    turn = 90 if len(columns) > 8 else 0
    axes.set_xticks([at + 0.5 for at in range(len(columns))], columns, rotation=turn)
    axes.set_yticks([at + 0.5 for at in range(len(rows))], names)
    axes.invert_yaxis()
    axes.tick_params(bottom=False, labelbottom=False, labeltop=True)
    axes.spines["bottom"].set_visible(False)
    figure.colorbar(mesh, label="win rate, %", ticks=[0, 50, 100], aspect=14, pad=0.02)
    return figure


def _labelled(summary: Summary) -> list[tuple[str, CellSummary]]:
    labels = (_short(", ".join(row)) for row in formatting.cell_labels(summary)[1:])
    return list(zip(labels, summary.cells, strict=True))


def _win_rates(summary: Summary) -> Figure:
    rows = [
        _Row(label, cell.win_rate, cell.interval)
        for label, cell in _labelled(summary)
        if cell.win_rate is not None
    ]
    figure, axes = _forest(rows[:MOST_ROWS], "win rate, %", 0.5)
    axes.set_xlim(0, 100)
    return figure


def _balance(summary: Summary) -> Figure | None:
    rows = [
        _Row(f"{_short(f.subject, 64)}\nvs {_short(f.rivals, 61)}", f.difference, f.interval)
        for f in summary.balance[:MOST_ROWS]
    ]
    return _forest(rows, "points gained", 0)[0] if rows else None


def _bill(summary: Summary) -> Figure | None:
    rows = [row for row in _labelled(summary) if row[1].is_model and row[1].games][:MOST_ROWS]
    measures: dict[str, Callable[[CellSummary], float | None]] = {
        "tokens a game": lambda c: (formatting.total_tokens(c) or 0) / c.games,
        "cost a game": lambda c: (c.cost or 0) / c.games,
        "seconds a reply": lambda c: c.latency,
    }
    bars = {name: [read(cell) or 0 for _, cell in rows] for name, read in measures.items()}
    bars = {name: values for name, values in bars.items() if any(values)}
    if not bars:
        return None
    figure = Figure((_WIDTH, 0.9 + 0.27 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(bars), sharey=True, squeeze=False)[0]
    for axes, (name, values) in zip(panels, bars.items(), strict=True):
        axes.barh(range(len(rows)), values, height=0.6, color=_BLUE)
        axes.set_xlabel(name)
        axes.locator_params(axis="x", nbins=3)
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(rows)), [label for label, _ in rows])
    panels[0].invert_yaxis()
    return figure
