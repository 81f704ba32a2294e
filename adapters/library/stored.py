"""The functions that read what is stored: `warcoach.replay`, `report`, `export` and `console`"""

import threading
import uuid
import webbrowser
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from os import PathLike
from pathlib import Path

import attrs

from ...application.match.verify import verify
from ...application.recorder import json_line
from ...application.study.commentary import Commentary, comment
from ...application.study.export import examples, is_wanted
from ...domain.errors import SetupError, check_name
from ...domain.frozen import JsonObject, digest
from ...domain.llm.exchange import Message
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.replay.verifier import Verification
from ...domain.study.summary import Summary, summarise
from ..arena.backends import open_backend
from ..console.kinds import view_of
from ..extras import require_extra
from ..flags import FilePath, flag, options, public
from ..settings import DEFAULT_OUT, Model, Options, Output, StoredGames
from ..storage.live import live_folder
from ..storage.paths import no_links, user_path
from ..storage.replay_file import read_replay
from ..storage.results import STUDY_FILE, Results
from ..wiring import describe_llm, stored_games, using_llm
from .studies import advisor_of

_OUTCOMES = ("win", "draw", "loss", "any")


@options("Replay")
class ReplayArgument:
    path: FilePath = flag("A replay.", "FILE", is_argument=True, kw_only=False)


@options("Replay")
class ReplayOptions(StoredGames, ReplayArgument):
    pass


@public(ReplayOptions)
def replay(given: ReplayOptions) -> Verification:
    """Play a replay again with no model and no bot, as `warcoach replay` does."""
    recording = read_replay(given.path)
    found = verify(recording, stored_games(given), open_backend)
    return attrs.evolve(found, end=recording.end if found.verdict == "identical" else None)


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
        "The language of --llm's commentary: en, fr, or any by its name.", default="en"
    )


@public(ReportOptions)
def report(given: ReportOptions) -> Report:
    """Write the report of a study, as `warcoach report` does."""
    require_extra("report", "warcoach report", "matplotlib", "jinja2")
    results, notes = view_of(folder := user_path(given.folder)).reported()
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


@options("Export")
class ExportOptions(Options):
    paths: Sequence[FilePath] | FilePath = flag(
        "Replays, or folders of them.", is_argument=True, kw_only=False
    )
    to: FilePath = flag(
        "The file to write. It must not exist.", "FILE", default="fine-tuning.jsonl"
    )
    outcome: str = flag(
        "Keep matches that ended so: win, draw, loss, or win,draw, or any.", default="win"
    )
    adviser: str | None = flag("Keep only this --model or --llm.", "NAME", default=None)
    no_examples: bool = flag("Leave the worked examples out of each prompt.", default=False)


@public(ExportOptions)
def export(given: ExportOptions) -> Counter[str]:
    """Write each distinct decision in replays as a chat, as `warcoach export` does.

    Returns how many each author gave. A replay in a folder that cannot be used is passed over.
    """
    outcomes, to = given.outcome.replace(",", " ").split(), user_path(given.to)
    named = given.paths
    paths = [*map(user_path, [named] if isinstance(named, str | PathLike) else named)]
    for word in outcomes or [given.outcome]:
        check_name("outcome", word, _OUTCOMES)
    if missing := [path for path in paths if not path.exists()]:
        raise SetupError(f"{missing[0]}: no such file or folder.")
    if to.exists():
        raise SetupError(f"{to} exists already. Give another --to.")
    authors, seen = Counter[str](), set[str]()
    # A name of its own, so that no other file, and no other export's draft, is written over.
    draft = to.with_name(f"{to.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("xb") as file:
            for author, chat in _chats(paths, outcomes, given):
                kept = [chat[0], *chat[-2:]] if given.no_examples else chat
                line = {"messages": [attrs.asdict(message) for message in kept]}
                if (key := digest(line)) not in seen:
                    seen.add(key)
                    authors[author] += 1
                    file.write(json_line(line))
        if seen:
            draft.replace(to)
    except OSError as error:
        raise SetupError(f"{to}: cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    if not authors:
        by = f" and advisor {given.adviser}" if given.adviser else ""
        hint = " To take every match, add --outcome any." * (given.outcome != "any")
        raise SetupError(
            f"no usable reply in a match with outcome {given.outcome}{by}, "
            f"so nothing was written.{hint}"
        )
    return authors


def _chats(
    paths: Sequence[Path], outcomes: Sequence[str], given: ExportOptions
) -> Iterator[tuple[str, Sequence[Message]]]:
    for path in paths:
        for replay in _replays_in(path):
            try:
                if is_wanted(recording := read_replay(replay), outcomes, given.adviser):
                    yield from list(examples(recording))
            except SetupError as error:
                if replay == path:
                    raise SetupError(f"cannot export {error}") from None
                given.watcher.note(f"skipped {error}")


def _replays_in(path: Path) -> Iterator[Path]:
    """*path* itself, or the replays in that folder or study, at any depth."""
    if not path.is_dir():
        yield path
    elif (path / STUDY_FILE).exists():
        results = Results(path)
        played = sorted({game.index for game in results.games() if game.result != "crash"})
        yield from map(results.replay_path, played)
    else:
        for entry in sorted(path.iterdir()):
            if entry.suffix == ".jsonl" or (entry.is_dir() and not entry.is_symlink()):
                yield from _replays_in(entry)


@options("Console")
class ConsoleOptions(Output, StoredGames):
    folder: FilePath | None = flag(
        "The folder of replays and results to show. Default: --out.",
        "[DIR]",
        default=None,
        is_argument=True,
        kw_only=False,
    )
    port: int = flag("The port on 127.0.0.1. 0 takes any free one.", default=8765)
    open: bool = flag("Open the page in your browser.", default=False)


@public(ConsoleOptions)
def console(given: ConsoleOptions) -> None:
    """Serve the web console until Ctrl+C, as `warcoach console` does. An event gives its URL."""
    require_extra("console", "warcoach console", "starlette", "uvicorn")
    from ..console.server import console_server, loopback_socket
    from ..console.sessions import FrameSource

    shown = user_path(given.folder or given.out or DEFAULT_OUT)
    # The default folder appears with the first match, but a typed one may be misspelt.
    if (given.folder or shown.exists()) and not shown.is_dir():
        raise SetupError(f"{shown} is not a folder. Give the one that holds your replays.")
    server = console_server(shown, live_folder(), FrameSource(stored_games(given), open_backend))
    with loopback_socket(given.port) as bound, suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/"
        given.watcher.announce(f"The console for {shown} is at {url}\nPress Ctrl+C to stop it.")
        given.watcher.event({"url": url, "folder": str(shown)})
        if given.open:
            # A browser in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([bound])
