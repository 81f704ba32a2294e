"""`warcoach.export`"""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

import attrs

from ...application.recorder import json_line
from ...application.study.export import examples, is_wanted
from ...domain.errors import SetupError, check_name
from ...domain.frozen import digest
from ...domain.llm.exchange import Message
from ..flags import FilePath, flag, options, public
from ..settings import Options
from ..storage.replay_file import read_replay
from ..storage.results import STUDY_FILE, Results

_OUTCOMES = ("win", "draw", "loss", "any")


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
    outcomes, to = given.outcome.replace(",", " ").split(), Path(given.to)
    named = given.paths
    paths = [*map(Path, [named] if isinstance(named, str | PathLike) else named)]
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
