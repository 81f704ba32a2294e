"""The folder of a run of `learn`.

learn.json    the format's version and the Learning, rewritten after each round of the search
survey/       a sweep: the bot alone. Its lock and its spending are the whole run's
search.jsonl  a GameRecord for each game of the search
test/         a comparison: the learned playbook against the bot as it was
"""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import attrs

from ...domain.errors import SetupError
from ...domain.learn.records import Learning
from ...domain.replay.recording import Recording
from ...domain.structuring import structure
from ...domain.study.design import Study
from ...domain.study.records import GameRecord
from .json_files import JsonFormat, append, appending, read_lines, writing
from .old_studies import migrated_learning
from .paths import no_links
from .replay_file import read_replay
from .results import STUDY_FILE, ResultsWriter

FORMAT = JsonFormat("warcoach-learning", 2)
LEARNING_FILE = "learn.json"
SEARCH_FILE = "search.jsonl"
SURVEY_FOLDER, TEST_FOLDER = "survey", "test"


def read_learning(folder: Path) -> Learning:
    path = folder / LEARNING_FILE
    return structure(migrated_learning(FORMAT.read(path, str(path))), Learning, str(path))


def search_games(folder: Path) -> Iterator[GameRecord]:
    return filter(None, read_lines(folder / SEARCH_FILE, GameRecord))


class LearningWriter:
    """The `LearningStore` in *folder*, which begins *learning* if the folder holds none yet."""

    def __init__(self, folder: Path, learning: Learning, survey: Study) -> None:
        self.folder = folder
        if (folder / STUDY_FILE).exists():
            raise SetupError(f"{folder} holds a sweep or a comparison. Give another --out.")
        with writing(folder), ExitStack() as opened:
            self.survey = ResultsWriter(no_links(folder, SURVEY_FOLDER), survey)
            opened.enter_context(self.survey)
            if not (folder / LEARNING_FILE).exists():
                self.save(learning)
            self.learning = stored = read_learning(folder)
            if (stored.games, [*stored.method]) != (learning.games, [*learning.method]):
                raise SetupError(
                    f"{folder} holds a search of {stored.games:,} games, with "
                    f"{', '.join(stored.method) or 'no model'}. Give another --out, or go back to "
                    "the flags and the code that it had to resume it."
                )
            self.save(attrs.evolve(stored, error=None))
            self._games = opened.enter_context(appending(no_links(folder, SEARCH_FILE)))
            self._opened = opened.pop_all()

    def survey_replay(self, index: int) -> Recording:
        return read_replay(self.survey.replay_path(index))

    def save(self, learning: Learning) -> None:
        with writing(self.folder):
            FORMAT.write(self.folder / LEARNING_FILE, learning=learning)
        self.learning = learning

    def games(self) -> Iterator[GameRecord]:
        return search_games(self.folder)

    def keep(self, record: GameRecord, replay: bytes) -> None:
        with writing(self.folder):
            append(self._games, record)

    def open_test(self, study: Study) -> ResultsWriter:
        return ResultsWriter(no_links(self.folder, TEST_FOLDER), study)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        with self._opened, suppress(SetupError):
            if isinstance(error, SetupError):
                self.save(attrs.evolve(self.learning, error=str(error).partition("\n")[0]))
