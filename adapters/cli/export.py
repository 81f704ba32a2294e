"""`warcoach export`"""

from pathlib import Path
from typing import Annotated

import typer

from ...application.study.export import ExportFilter
from ...domain.errors import SetupError, unknown_name
from ..settings import Settings
from ..storage.examples_file import write_examples
from .output import emit, note, say

_OUTCOMES = ("win", "draw", "loss", "any")


def export(
    paths: Annotated[list[Path], typer.Argument(help="Replays, or folders of them.")],
    to: Annotated[
        Path, typer.Option("--to", help="The file to write. It must not exist.", metavar="FILE")
    ] = Path("fine-tuning.jsonl"),
    outcome: Annotated[
        str, typer.Option(help="Keep matches that ended so: win, draw, loss, or win,draw, or any.")
    ] = "win",
    advisor: Annotated[
        str | None,
        typer.Option("--adviser", help="Keep only this --model or --llm.", metavar="NAME"),
    ] = None,
    no_examples: Annotated[
        bool, typer.Option("--no-examples", help="Leave the worked examples out of each prompt.")
    ] = False,
    as_json: Annotated[
        bool | None,
        typer.Option(
            "--json", help="Print the counts as JSON.", envvar="WARCOACH_JSON", show_envvar=False
        ),
    ] = None,
) -> None:
    """Write the decisions in replays as chat-format JSONL, for fine-tuning.

    Example: warcoach export first-sweep --outcome win --to wins.jsonl
    """
    settings = Settings.gather({} if as_json is None else {"json": as_json})
    wanted = outcome.replace(",", " ").split()
    for word in wanted or [outcome]:
        if word not in _OUTCOMES:
            raise SetupError(unknown_name("outcome", word, _OUTCOMES))
    authors = write_examples(
        to,
        paths,
        ExportFilter(outcomes=wanted, advisor=advisor),
        worked_examples=not no_examples,
        skip=lambda reason: note(reason, "yellow"),
    )
    if not authors:
        raise SetupError(
            f"no usable reply in a match with outcome {outcome}"
            f"{f' and advisor {advisor}' if advisor else ''}, so nothing was written."
            + " To take every match, add --outcome any."
            * (outcome != "any")
        )
    if settings.json:
        emit({"examples": authors.total(), "sources": authors, "file": str(to)})
        return
    say(f"Wrote {authors.total():,} distinct examples to {to}.")
    for author, count in authors.most_common():
        say(f"  {count:,} from {author}")
