"""A file of chat examples for fine-tuning, made from replays."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from ...application.recorder import json_line
from ...application.study.export import ExportFilter, examples
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.llm.exchange import Message
from .replay_file import read_replay
from .results import STUDY_FILE, Results


def write_examples(
    to: Path,
    paths: Sequence[Path],
    wanted: ExportFilter,
    *,
    worked_examples: bool,
    skip: Callable[[str], None],
) -> Counter[str]:
    """Write each distinct example once, and count them by who replied. With none, write nothing.

    A replay in a folder that cannot be used is passed over, and *skip* is told why.
    """
    if missing := [path for path in paths if not path.exists()]:
        raise SetupError(f"{missing[0]}: no such file or folder.")
    if to.exists():
        raise SetupError(f"{to} exists already. Give another --to.")
    authors, seen = Counter[str](), set[str]()
    # A name of its own, so that no other file, and no other export's draft, is written over.
    draft = to.with_name(f"{to.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("xb") as file:
            for author, chat in _examples(paths, wanted, skip):
                kept = chat if worked_examples else [chat[0], *chat[-2:]]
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
    return authors


def _examples(
    paths: Sequence[Path], wanted: ExportFilter, skip: Callable[[str], None]
) -> Iterator[tuple[str, Sequence[Message]]]:
    for path in paths:
        for replay in replays_in(path):
            try:
                recording = read_replay(replay)
                yield from list(examples(recording)) if wanted.wants(recording) else ()
            except SetupError as error:
                if replay == path:
                    raise SetupError(f"cannot export {error}") from None
                skip(f"skipped {error}")


def replays_in(path: Path) -> Iterator[Path]:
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
                yield from replays_in(entry)
