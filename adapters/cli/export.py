"""`warcoach export`"""

import json
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import attrs
import typer

from ...application.study.export import conversations
from ...domain.errors import SetupError, unknown_name
from ...domain.frozen import digest
from ...domain.model.exchange import Message
from ...domain.model.ref import PLACEBO, ModelRef
from ...domain.replay.recording import Recording
from ...domain.text import describe_error
from ..settings import Settings
from ..storage.replay_file import read_replay
from ..storage.results import STUDY_FILE, Results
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
    if missing := [path for path in paths if not path.exists()]:
        raise SetupError(f"{missing[0]}: no such file or folder.")
    if to.exists():
        raise SetupError(f"{to} exists already. Give another --to.")
    sources, seen = Counter[str](), set[str]()
    # A name of its own, so that no other file, and no other export's draft, is written over.
    draft = to.with_name(f"{to.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            for source, chat in _examples(paths, wanted, advisor):
                kept = [chat[0], *chat[-2:]] if no_examples else chat
                line = {"messages": [attrs.asdict(message) for message in kept]}
                if (key := digest(line)) not in seen:
                    seen.add(key)
                    sources[source] += 1
                    file.write(json.dumps(line) + "\n")
        if not seen:
            raise SetupError(
                f"no usable reply in a match with outcome {outcome}"
                f"{f' and advisor {advisor}' if advisor else ''}, so nothing was written."
            )
        draft.replace(to)
    except OSError as error:
        raise SetupError(f"{to}: cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    if settings.json:
        emit({"examples": len(seen), "sources": sources, "file": str(to)})
        return
    say(f"Wrote {len(seen):,} distinct examples to {to}.")
    for source, count in sources.most_common():
        say(f"  {count:,} from {source}")


def _examples(
    paths: Sequence[Path], outcomes: Sequence[str], advisor: str | None
) -> Iterator[tuple[str, Sequence[Message]]]:
    for path in paths:
        for replay in _replays(path):
            try:
                recording = read_replay(replay)
                if source := _source(recording, outcomes, advisor):
                    yield from [(source, chat) for chat in conversations(recording)]
            except (SetupError, KeyError, TypeError, AttributeError) as error:
                reason = str(error) if isinstance(error, SetupError) else describe_error(error)
                if replay == path:
                    raise SetupError(f"cannot export {replay}: {reason}") from None
                note(f"skipped {replay}: {reason}", "yellow")


def _replays(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif (path / STUDY_FILE).exists():
        results = Results(path)
        played = sorted({game.index for game in results.games() if game.result != "crash"})
        yield from map(results.replay_path, played)
    else:
        for entry in sorted(path.iterdir()):
            if entry.suffix == ".jsonl" or (entry.is_dir() and not entry.is_symlink()):
                yield from _replays(entry)


def _source(recording: Recording, outcomes: Sequence[str], advisor: str | None) -> str | None:
    """Who replied, or None if the match is not wanted. A placebo's never is."""
    results = [record.get("result") for record in recording.of_type("end")]
    if "any" not in outcomes and not any(result in outcomes for result in results):
        return None
    if "coaching" not in recording.header:
        return None if advisor else "an embedded advisor"
    model_options = recording.model_options
    if model_options.sample.startswith(PLACEBO) or advisor not in (
        None,
        model_options.llm,
        model_options.model,
    ):
        return None
    return ModelRef(name=model_options.model or model_options.llm, llm=model_options.llm).label
