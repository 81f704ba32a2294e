"""The `warcoach` command. Each subcommand parses its flags, calls a public function, and prints."""

import gc
import glob
import os
import re
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ...domain.errors import MatchCrashed, SetupError
from .arena import arena
from .compile import compile
from .doctor import doctor
from .options import command
from .output import complain, prepare_streams, show_log
from .play import play
from .stored import console, export, replay, report, review
from .studies import compare, fork, learn, sweep, tune

app = typer.Typer(
    help="Put a language model into a game bot safely, and measure whether it helps.",
    epilog="Example: warcoach play --race orc --seed 7",
    no_args_is_help=True,
    add_completion=False,
    # Its tracebacks show local variables, and a key may be among them.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_STUDIES = compare, learn, tune, sweep
for run in (play, doctor, review, replay, fork, *_STUDIES, compile, report, export, console):
    app.command()(command(run))
app.add_typer(arena, name="arena")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"warcoach {version('warcoach')}")
        raise typer.Exit


@app.callback()
def _start(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    show_log()


def _expanded(argument: str) -> list[str]:
    """What a POSIX shell does to a path, which Windows's do not: `~\\runs` and `runs\\*.jsonl`.

    Typer's own expansion is off, as it also writes the environment's variables into any text.
    """
    if re.match(r"~[/\\]", argument):
        argument = os.path.expanduser(argument)  # noqa: PTH111 - a Path would respell it
    is_pattern = re.search(r"\*.*\.\w+$|[/\\].*\*", argument)
    return (is_pattern and sorted(glob.glob(argument))) or [argument]  # noqa: PTH207


def main() -> None:
    gc.freeze()  # Searching all that is imported for garbage is a tenth of a short command.
    prepare_streams()
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        arguments = [word for argument in arguments for word in _expanded(argument)]
    try:
        app(arguments, prog_name="warcoach")
    except SetupError as error:
        complain(str(error))
        sys.exit(2)
    except MatchCrashed as error:
        complain(f"the match crashed: {error}")
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        # Even asking whether a path exists fails if it is too long, or in a forbidden folder.
        complain(f"{error.filename}: cannot be used: {error.strerror}.")
        sys.exit(2)
