"""Studies, runs of `learn` and ladders, read again only when their files have changed."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

import attrs

from ...domain.arena.ladder import LadderGame
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.learn.formatting import rule_sentence
from ...domain.structuring import unstructure
from ...domain.study import formatting
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...domain.study.summary import summarise
from ..extras import require_extra
from ..storage.ladder import LADDER_FILE, LadderStore
from ..storage.learning import (
    LEARNING_FILE,
    SEARCH_FILE,
    SURVEY_FOLDER,
    TEST_FOLDER,
    read_learning,
    search_games,
)
from ..storage.results import GAMES_FILE, INTERRUPTION_FILE, LOCK_FILE, STUDY_FILE, Results
from .folder import Folder, NotFound
from .listing import page_of, winner_of

T = TypeVar("T")

# A growing folder is read again only after this many times what its last reading took.
_REST = 4
_MOST_FINDINGS = 12
_TABLES = "ranking", "ranking_table", "effects", "balance", "labels", "cells", "results", "usage"


class StudyView:
    def __init__(self, path: Path, name: str) -> None:
        self._name = name
        self.results = Results(path)
        self._games = sorted(self.results.games(), key=lambda game: -game.index)

    @cached_property
    def summary(self) -> JsonObject:
        study = self.results.study
        summary = summarise(StudyProgress(study, self._games))
        damaged = self.results.damaged_lines
        skipped = [
            f"{GAMES_FILE} has {formatting.counted(damaged, 'damaged line')}, left out here."
        ]
        stopped = [f"Stopped early: {why}."] if (why := self.results.interruption()) else []
        findings = summary.balance[:_MOST_FINDINGS]
        return {
            **{key: getattr(summary, key) for key in ("kind", "name", "game", "finished")},
            "stored": len(self._games),
            "planned": summary.planned_games,
            "advisers": [advisor.label for advisor in study.advisors],
            "warnings": [*summary.warnings, *(skipped if damaged else ())],
            "headline": formatting.headline(summary),
            "ranking": summary.ranking and attrs.asdict(summary.ranking),
            "ranking_table": formatting.ranking_table(summary),
            "reason": summary.reason,
            "traceback": summary.traceback,
            "details": [*formatting.details(summary), *stopped],
            "measure": formatting.MEASURES[summary.measure],
            "margin": summary.margin,
            "effects": [attrs.asdict(effect) for effect in summary.effects if summary.pairs],
            "balance": [{**attrs.asdict(f), "stands_out": f.stands_out} for f in findings],
            "checks": len(summary.balance),
            "labels": formatting.cell_labels(summary),
            "cells": [unstructure(cell) for cell in summary.cells],
            "results": formatting.results_table(summary),
            "usage": formatting.usage_table(summary),
        }

    def matches(self, cell: int | None, result: str, page: int) -> JsonObject:
        cell_of = self.results.study.cell_of
        games = [
            game
            for game in self._games
            if cell in (None, cell_of(game.index)) and result in ("", game.result)
        ]
        return page_of(games, page, self._row)

    def _row(self, game: GameRecord) -> JsonObject:
        study, replay = self.results.study, self.results.replay_path(game.index)
        inside = Path(self._name, replay.relative_to(self.results.folder)).as_posix()
        return {
            "index": game.index,
            "path": inside if replay.is_file() else None,
            "cell": study.cell_of(game.index),
            "seed": study.seed_of(game.index),
            "side": study.side_of(game.index),
            "result": game.result,
            "lead": game.lead,
            "seconds": game.game_seconds,
            "problem": game.error or game.failure or _bot_errors(game),
        }


def _bot_errors(game: GameRecord) -> str | None:
    errors = formatting.counted(game.bot_errors, "exception")
    return f"a bot raised {errors}" if game.bot_errors else None


class LearningView:
    def __init__(self, path: Path, name: str) -> None:
        learning = read_learning(path)
        self.searched = sum(1 for _ in search_games(path)) if (path / SEARCH_FILE).exists() else 0
        self.summary: JsonObject = {
            "stage": learning.stage,
            "planned": learning.games,
            "opponents": learning.opponents,
            "file": learning.file,
            "rules": [
                {
                    "text": rule_sentence(attrs.evolve(rule, effect=None)),
                    "effect": rule.effect and attrs.asdict(rule.effect),
                }
                for rule in learning.rules
            ],
        }


class LadderView:
    def __init__(self, path: Path, name: str) -> None:
        self._name = name
        store = LadderStore(path)
        self.games: Sequence[LadderGame] = store.games()
        self.bots = store.bots()  # After the games, so that none of their bots is missing.

    @cached_property
    def standings(self) -> JsonObject:
        try:
            require_extra("arena", "Rating a ladder", "openskill", "choix")
        except SetupError as error:
            return {"rows": [], "pairs": [], "problem": str(error)}
        from ...domain.arena.ratings import standings

        return attrs.asdict(standings(self.bots, self.games))

    def matches(self, bot: str, rival: str, page: int) -> JsonObject:
        wanted = {bot, rival} - {""}
        games = [game for game in self.games if wanted.issubset(game.fixture[1:])]
        return page_of(games, page, self._row)

    def _row(self, game: LadderGame) -> JsonObject:
        report, bots = game.report, [game.fixture.first, game.fixture.second]
        return {
            "index": game.id,
            "path": Path(self._name, report.replay).as_posix(),
            "bots": bots,
            "result": winner_of(bots, report),
            "seconds": report.game_seconds,
            "races": report.factions,
            **{key: getattr(report, key) for key in ("ended_by", "map", "errors", "skipped")},
        }


@attrs.frozen
class _Reading(Generic[T]):
    view: T
    stamp: object
    rests_until: float


class _Cache(Generic[T]):
    """*files* are all that a view reads. The first must be there."""

    def __init__(self, folder: Folder, read: Callable[[Path, str], T], *files: str) -> None:
        self._folder = folder
        self._read = read
        self._files = files
        self._readings: dict[Path, _Reading[T]] = {}
        self._lock = threading.Lock()

    def get(self, name: str) -> T:
        path = self._folder.find(name)
        name = path.relative_to(self._folder.root).as_posix()
        present = [f for f in self._files if f == self._files[0] or os.path.lexists(path / f)]
        stats = [self._folder.find(f"{name}/{file}").stat() for file in present]
        stamp = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        with self._lock:
            kept, started = self._readings.get(path), time.monotonic()
            if kept is None or (kept.stamp != stamp and started >= kept.rests_until):
                view = self._read(path, name)
                rest = _REST * (time.monotonic() - started)
                kept = self._readings[path] = _Reading(view, stamp, time.monotonic() + rest)
            return kept.view


class StoredResults:
    """All the studies and ladders in a folder."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.studies = _Cache(
            folder, StudyView, STUDY_FILE, GAMES_FILE, LOCK_FILE, INTERRUPTION_FILE
        )
        self.learnings = _Cache(folder, LearningView, LEARNING_FILE, SEARCH_FILE)
        self.ladders = _Cache(folder, LadderView, LADDER_FILE)

    def overview(self) -> JsonObject:
        contents = self._folder.contents()
        return {
            "folder": str(self._folder),
            "cut": contents.cut,
            "studies": [self._card(self._study_card, *study) for study in contents.studies],
            "learnings": [self._card(self.learning, *one) for one in contents.learnings],
            "ladders": [self._card(self._ladder_card, *ladder) for ladder in contents.ladders],
        }

    def study(self, name: str) -> JsonObject:
        view = self.studies.get(name)
        return {**view.summary, "running": view.results.is_running()}

    def learning(self, name: str) -> JsonObject:
        view = self.learnings.get(name)
        survey, test = (
            PurePosixPath(name, part).as_posix() for part in (SURVEY_FOLDER, TEST_FOLDER)
        )
        surveyed = self._study_card(survey)
        tested = (self._folder.find(name) / TEST_FOLDER / STUDY_FILE).exists()
        return {
            **view.summary,
            "game": surveyed["game"],
            "running": surveyed["running"],
            "finished": view.summary["stage"] == "done",
            "stored": surveyed["stored"] + view.searched,
            "survey": survey,
            "test": {**self.study(test), "path": test} if tested else None,
        }

    def ladder(self, name: str) -> JsonObject:
        return {**self.ladders.get(name).standings, **self._ladder_card(name)}

    def _study_card(self, name: str) -> JsonObject:
        return {key: value for key, value in self.study(name).items() if key not in _TABLES}

    def _ladder_card(self, name: str) -> JsonObject:
        view = self.ladders.get(name)
        return {"stored": len(view.games), "bots": view.bots}

    def _card(self, read: Callable[[str], JsonObject], saved: float, name: str) -> JsonObject:
        try:
            card = read(name)
        except Exception as error:  # One folder's damage must not hide the others.
            known = isinstance(error, SetupError | NotFound)
            card = {"damage": self._folder.without_root(str(error) if known else repr(error))}
        return {**card, "path": name, "saved": saved}
