"""`warcoach report`"""

from contextlib import chdir, closing
from pathlib import Path
from typing import Annotated

import attrs
import typer

from ...application.study.commentary import comment
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.study.commentary import Commentary
from ...domain.study.summary import Summary, summarise
from ..console.kinds import view_of
from ..extras import require_extra
from ..library.studies import advisor_of
from ..llm import is_model
from ..settings import Settings
from ..storage.paths import no_links
from ..wiring import open_llm
from .output import emit, note, say
from .studies import show_verdict


def report(
    folder: Annotated[Path, typer.Argument(help="The --out folder of sweep, compare or learn.")],
    settings: Settings,
    language: Annotated[
        str, typer.Option(help="Of the commentary that --llm adds: en, fr, or any by its name.")
    ] = "en",
) -> None:
    """Write a report as one HTML file, and as Markdown, CSV and JSON, in the folder's report/.

    Example: warcoach report first-sweep
    """
    require_extra("report", "warcoach report", "matplotlib", "jinja2")
    results, notes = view_of(folder).reported()
    summary = summarise(results.progress())
    summary = attrs.evolve(summary, notes=[*summary.notes, *notes, *results.damage()])
    target = settings.out_folder if settings.out else no_links(folder, "report")
    commentary = _commentary(summary, settings, language)
    # As it loads, matplotlib evaluates parts of any matplotlibrc in the current folder.
    with chdir(Path(__file__).parent):
        import matplotlib  # noqa: F401
    from ..report import write_report

    files = write_report(target, results, summary, commentary)
    if settings.json:
        written = commentary and attrs.asdict(commentary)
        emit({**summary.to_dict(), "commentary": written, "files": [str(file) for file in files]})
        return
    show_verdict(summary)
    say(f"\nReport: {files[0]}", "bold")
    say(f"Beside it: {', '.join(file.name for file in files[1:])}")


def _commentary(summary: Summary, settings: Settings, language: str) -> Commentary | None:
    if not is_model(settings.llm_name) or not (llm := open_llm(settings)):
        if settings.llm not in (None, "off"):
            note(f"No commentary: {settings.llm} is not a model.", "yellow")
        return None
    timeout = settings.timeout_or(HEADLESS_TIMEOUT)
    with closing(llm):
        commentary = comment(summary, llm, advisor_of(settings).label, language, timeout)
    if commentary.rejected:
        note(f"The commentary was rejected: {commentary.rejected}", "yellow")
    return commentary
