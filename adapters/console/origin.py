"""Where a match came from: the match that it forks, or the study or ladder that played it."""

from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.replay.recording import Recording
from ...domain.replay.records import ForkOrigin
from ..storage.replay_file import read_replay
from ..storage.results import Results
from .folder import Folder, NotFound
from .kinds import KINDS, STUDY


def origin_of(folder: Folder, name: str, recording: Recording) -> list[JsonObject]:
    """Links, the nearest first: a *page*, a *text*, and a *path* if it is in the folder."""
    replay, links = PurePosixPath(name), list[JsonObject]()
    if (fork := recording.header.fork) and fork.replay:
        text = f"a fork of {PureWindowsPath(fork.replay).name} at decision {fork.decision}"
        path = _original(folder, replay, fork, recording)
        return [{"page": "replay", "path": path, "decision": fork.decision, "text": text}]
    # A loose replay beside a study is no part of it.
    for parent in replay.parents if "replays" in replay.parts else ():
        for kind in KINDS:
            with suppress(NotFound, SetupError, ValueError):
                found = folder.find(str(parent / kind.files[0])).parent
                text = f"the {kind.noun} {found.name}"
                if kind is STUDY:
                    study, index = Results(found).study, int(replay.stem)
                    text = f"game {index} of {text}, as {study.cell_name(study.cell_of(index))}"
                links.append({"page": kind.page, "path": str(parent), "text": text})
    return links


def _original(
    folder: Folder, replay: PurePosixPath, fork: ForkOrigin, recording: Recording
) -> str | None:
    """A fork names its original as it was typed, perhaps on another machine."""
    parts = PureWindowsPath(fork.replay).parts[-10:]
    for start in range(len(parts)):
        for base in (replay.parent, PurePosixPath()):
            name = base.joinpath(*parts[start:]).as_posix()
            with suppress(NotFound, SetupError):
                if read_replay(folder.find_replay(name)).header.setup == recording.header.setup:
                    return name
    return None
