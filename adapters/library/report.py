"""`warcoach.report`"""

from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import attrs

from ...application.study.commentary import comment
from ...domain.frozen import JsonObject
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.study.commentary import Commentary
from ...domain.study.summary import Summary, summarise
from ..console.kinds import view_of
from ..extras import require_extra
from ..flags import FilePath, flag, options, public
from ..settings import Model, Output
from ..storage.paths import no_links
from ..wiring import describe_llm, using_llm
from .studies import advisor_of


@attrs.frozen
class Report:
    """What `report` wrote. Of its *files*, the HTML is the first."""

    summary: Summary
    commentary: Commentary | None
    files: Sequence[Path]

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them."""
        written = self.commentary and attrs.asdict(self.commentary)
        return {**self.summary.to_dict(), "commentary": written, "files": [*map(str, self.files)]}


@options("Report")
class _Folder:
    folder: FilePath = flag("The --out folder of a study.", is_argument=True, kw_only=False)


@options("Report")
class ReportOptions(Model, Output, _Folder):
    language: str = flag(
        "Of the commentary that --llm adds: en, fr, or any by its name.", default="en"
    )


@public(ReportOptions)
def report(given: ReportOptions) -> Report:
    """Write the report of a study, as `warcoach report` does."""
    require_extra("report", "warcoach report", "matplotlib", "jinja2")
    results, notes = view_of(folder := Path(given.folder)).reported()
    summary = summarise(results.progress())
    summary = attrs.evolve(summary, notes=[*summary.notes, *notes, *results.damage()])
    target = given.out_folder if given.out else no_links(folder, "report")
    commentary = _commentary(summary, given)
    # As it loads, matplotlib evaluates parts of any matplotlibrc in the current folder.
    with chdir(Path(__file__).parent):
        import matplotlib  # noqa: F401
    from ..report import write_report

    return Report(summary, commentary, write_report(target, results, summary, commentary))


def _commentary(summary: Summary, given: ReportOptions) -> Commentary | None:
    if not describe_llm(given).is_model:
        if given.llm not in (None, "off"):
            given.watcher.note(f"No commentary: {given.llm_name} is not a model.")
        return None
    with using_llm(given) as llm:
        assert llm is not None
        timeout = given.timeout_or(HEADLESS_TIMEOUT)
        commentary = comment(summary, llm, advisor_of(given).label, given.language, timeout)
    if commentary.rejected:
        given.watcher.note(f"The commentary was rejected: {commentary.rejected}")
    return commentary
