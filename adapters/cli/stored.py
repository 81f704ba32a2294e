"""The commands that read what is stored: `review`, `replay`, `report`, `export` and `console`"""

import logging

import typer

from ...domain.replay.records import EndRecord, to_json
from ...domain.replay.verifier import Verification
from ...domain.text import clock
from ..library import review as reviewing
from ..library import stored as library
from .output import emit, say
from .studies import show_verdict
from .watcher import EventWatcher, watched


def review(given: reviewing.ReviewOptions, as_json: bool) -> None:
    """Say why a bot loses, in one match or in a whole study. It needs no model.

    Example: warcoach review warcoach-runs
    """
    found = watched(reviewing.review, given)
    if as_json:
        emit(found.to_dict())
    else:
        say(str(found))


def replay(given: library.ReplayOptions, as_json: bool) -> None:
    """Run a replay again with no model and no bot. Exits 0 only if the match is identical.

    Example: warcoach replay warcoach-runs/20260101-120000-rts-seed1.jsonl
    """
    found = watched(library.replay, given)
    if as_json:
        ending = to_json(found.end) if found.end else {}
        checked = {"tick": found.tick, "records": found.records, "detail": found.detail}
        checked |= {key: value for key, value in ending.items() if key != "t"}
        emit({"verdict": found.verdict, "identical": found.end is not None, **checked})
    else:
        say(_sentence(found), "green" if found.end else "red")
    if found.end is None:
        raise typer.Exit(1)


def _sentence(found: Verification) -> str:
    when = f"tick {found.tick} ({clock(found.game_seconds)})"
    if end := found.end:
        if isinstance(end, EndRecord):
            result: str = end.result
        else:
            neither = "loss for both" if end.ended_by == "forfeit" else "draw"
            result = f"win for slot {end.winner}" if end.winner else neither
        return (
            f"Identical: all {found.records} records match, to a {result} at {when}. "
            f"State hash {end.state_hash}."
        )
    if found.verdict == "diverged":
        return f"Diverged at {when}: {found.detail}."
    return (
        f"Incomplete: the replay is cut short ({found.detail}). "
        f"Its {found.records} records, up to {when}, are verified."
    )


def report(given: library.ReportOptions, as_json: bool) -> None:
    """Write a report as one HTML file, and as Markdown, CSV and JSON, in the folder's report/.

    Example: warcoach report first-sweep
    """
    written = watched(library.report, given)
    if as_json:
        emit(written.to_dict())
        return
    show_verdict(written.summary)
    say(f"\nReport: {written.files[0]}", "bold")
    say(f"Beside it: {', '.join(file.name for file in written.files[1:])}")


def export(given: library.ExportOptions, as_json: bool) -> None:
    """Write the decisions in replays as chat-format JSONL, for fine-tuning.

    Example: warcoach export first-sweep --outcome win --to wins.jsonl
    """
    authors = watched(library.export, given)
    if as_json:
        emit({"examples": authors.total(), "sources": authors, "file": given.to})
        return
    say(f"Wrote {authors.total():,} distinct examples to {given.to}.")
    for author, count in authors.most_common():
        say(f"  {count:,} from {author}")


def console(given: library.ConsoleOptions, as_json: bool) -> None:
    """Watch running advisors, replays and results in your browser.

    Example: warcoach console warcoach-runs --open
    """
    # A replay of a match whose model was down would say so again.
    logging.getLogger("warcoach").setLevel(logging.ERROR)
    watched(library.console, given, EventWatcher(as_json))
