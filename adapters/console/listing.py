"""Matches in a few words: lists of them, a page at a time, and where one came from."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import BinaryIO

from ...domain.advisor.playbook import listed
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject, json_or_none
from ...domain.replay.parsing import parse_replay
from ...domain.replay.recording import Recording
from ...domain.replay.records import ArenaEndRecord, EndRecord, ForkOrigin, Header, Record
from ...domain.study.design import BOT, ENEMY_BOT
from ...domain.text import file_name, quote, shorten
from ..llm import is_model
from ..storage.replay_file import MAX_BYTES, read_replay
from ..storage.results import Results
from .folder import Folder, NotFound
from .kinds import KINDS, STUDY, page_of, winner_of

_LONGEST_LINE = MAX_BYTES // 16


def replays(folder: Folder, search: str, page: int) -> JsonObject:
    """Only the files on the page are opened."""
    contents, words = folder.contents(), search.casefold().split()
    found = [one for one in contents.replays if all(word in one[1].casefold() for word in words)]

    def row(replay: tuple[float, str]) -> JsonObject:
        saved, name = replay
        return {"path": name, "saved": saved, **_peek(folder.root / name)}

    return {
        **page_of(found, page, row),
        "folder": str(folder),
        "stored": len(contents.replays),
        "collections": sum(map(len, contents.results.values())),
        "cut": contents.cut,
    }


def describe(recording: Recording) -> JsonObject:
    """A match in a few values, from its header and its last record."""
    header, last = recording.header, next(reversed(recording.records), None)
    setup, options = header.setup, header.options
    # A bot that takes no advice has no contract, whichever client was named.
    llm = options and (options.llm if header.contract or header.manual else "off")
    end = last if isinstance(last, EndRecord) else None
    told = {
        "kind": "arena" if header.arena else "match" if setup else "advisor",
        "game": setup.game if setup else header.manual or (header.contract or {}).get("name"),
        "map": setup and setup.map,
        "opponent": setup and setup.opponent,
        "seed": setup and setup.seed,
        **{key: setup and setup.options.get(key) for key in ("race", "enemy_race")},
        "adviser": llm and ((is_model(llm) and options and options.model) or llm),
        "is_model": is_model(llm) if llm else None,
        "seconds": last and last.game_seconds,
        "result": end and end.result,
        "ended_by": last.ended_by if isinstance(last, EndRecord | ArenaEndRecord) else None,
        "asked": end and end.status.get("asked"),
        "failed": end and end.status.get("failed"),
        "is_fork": bool(header.fork),
        "then": header.fork and header.fork.then,
        "bot": _file_name(setup.options.get(BOT)) if setup else None,
    }
    # A file may hold anything in these places, and the page expects no list or table there.
    told = {key: quote(v) if isinstance(v, dict | list) else v for key, v in told.items()}
    if header.arena and len(bots := list(header.arena.bots)) == 2:
        result = winner_of(bots, last) if isinstance(last, ArenaEndRecord) else None
        told |= {"bots": bots, "result": result, "errors": _arena_errors(last)}
    return told


def _arena_errors(last: Record | None) -> list[int]:
    """How many exceptions each slot's bot raised."""
    stats = last.status if isinstance(last, ArenaEndRecord) else None
    counts = [one.get("errors") for one in listed(stats) if isinstance(one, dict)]
    return [count if isinstance(count, int) else 0 for count in counts[:2]]


def conditions(header: Header) -> list[tuple[str, str]]:
    """What was played, and by whom, as names and values."""
    setup, options = header.setup, header.options
    strategy = options.strategy if options else None
    told: dict[str, object] = {}
    if setup:
        own = {key: value for key, value in setup.options.items() if value is not False}
        bots = {key: _file_name(own.pop(key, None)) for key in (BOT, ENEMY_BOT)}
        told = {"map": setup.map, "deployment": setup.deployment, "seed": setup.seed}
        told |= {"side": setup.side, **bots}
        told |= {key: own[key] for key in own if key not in ("race", "enemy_race")}
    told["contract"] = (header.contract or {}).get("name")
    told["strategy"] = strategy.text if strategy else header.strategy
    told |= {name: ", ".join(words) for name, words in (strategy.levers() if strategy else ())}
    told["only"] = options and options.only
    told["pace"] = "real time" if header.live else None
    return [
        (name.replace("_", " "), "yes" if value is True else shorten(str(value), 2000))
        for name, value in told.items()
        if isinstance(value, str | int | float) and value != ""
    ]


def _file_name(path: object) -> str | None:
    return file_name(path) if isinstance(path, str) else None


def _peek(path: Path) -> JsonObject:
    try:
        with path.open("rb") as file:
            first, last = file.readline(_LONGEST_LINE), _last_line(file)
    except OSError as error:
        return {"unreadable": f"cannot be read: {error.strerror}"}
    line = json_or_none(first)
    if line is None and not first.endswith(b"\n"):
        return {"unreadable": "half-written: it stops within its header"}
    if isinstance(line, dict) and list(line) == ["messages"]:
        return {"kind": "export"}
    try:
        ends = parse_replay(path.name, first, [] if last == first.rstrip() else [last])
    except SetupError as error:
        return {"unreadable": str(error).removeprefix(f"{path.name}: ")}
    return {**describe(ends), "damage": ends.damage and "its last line is cut or damaged"}


def _last_line(file: BinaryIO) -> bytes:
    size, window = file.seek(0, os.SEEK_END), 4096
    while True:
        file.seek(max(0, size - window))
        _, newline, line = file.read(window).rstrip().rpartition(b"\n")
        if newline or window >= min(size, _LONGEST_LINE):
            return line
        window *= 4


def origin_of(folder: Folder, name: str, recording: Recording) -> list[JsonObject]:
    """Links, the nearest first: a *page*, a *text*, and a *path* if it is in the folder."""
    replay, links = PurePosixPath(name), list[JsonObject]()
    if (fork := recording.header.fork) and fork.replay:
        text = f"a fork of {file_name(fork.replay)} at decision {fork.decision}"
        path = _original(folder, replay, fork, recording)
        return [{"page": "replay", "path": path, "decision": fork.decision, "text": text}]
    # A loose replay beside a study is no part of it.
    for parent in replay.parents if "replays" in replay.parts else ():
        for kind in KINDS:
            with suppress(NotFound, SetupError, ValueError):
                found = folder.find(str(parent / kind.files[0])).parent
                text = f"the {kind.noun}" + f" {found.name}" * (found.name != kind.noun)
                if kind is STUDY:
                    study, index = Results(found).study, int(replay.stem)
                    text = f"game {index} of {text}, as {study.cell_name(study.cell_of(index))}"
                links.append({"page": kind.page, "path": str(parent), "text": text})
    return links


def _original(
    folder: Folder, replay: PurePosixPath, fork: ForkOrigin, recording: Recording
) -> str | None:
    """A fork names its original from a folder above them both, perhaps on another machine."""
    parts = PureWindowsPath(fork.replay).parts[-10:]
    for start in range(len(parts)):
        for base in replay.parents:
            name = base.joinpath(*parts[start:]).as_posix()
            with suppress(NotFound, SetupError):
                if read_replay(folder.find_replay(name)).header.setup == recording.header.setup:
                    return name
    return None
