"""The kinds of results, each a row of `KINDS`. The console and `report` know no other list.

Here too is what all pages share: a request's query, and the page of a list that answers it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeVar

import attrs

from ...application.study.run import StudyResult
from ...domain.arena.ladder import LadderGame, MatchReport
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.learn.ending import bot_name, learning_ending
from ...domain.learn.formatting import found_sentences, rule_sentence
from ...domain.learn.records import Trial
from ...domain.replay.labels import Labels, labelled_rule, labels_in
from ...domain.replay.records import ArenaEndRecord
from ...domain.review.match import Review
from ...domain.review.study import review_games
from ...domain.structuring import unstructure
from ...domain.study import formatting
from ...domain.study.ending import Ending
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...domain.study.summary import Summary, summarise
from ...domain.text import quote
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
from ..storage.paths import quoted
from ..storage.results import (
    GAMES_FILE,
    INTERRUPTION_FILE,
    LOCK_FILE,
    SPENDING_FILE,
    STUDY_FILE,
    Results,
)

T = TypeVar("T")
PAGE_SIZE = 50
_MOST_FINDINGS = 12
_TABLES = "ranking", "ranking_table", "effects", "balance", "labels", "cells", "results", "usage"

Studies = Callable[[str], "View"]  # the view of a study, by its path in the console's folder


class Query(dict[str, str]):
    """The parameters of a request. One that is left out is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    def number(self, name: str) -> int:
        if self[name] and not re.fullmatch(r"[0-9]{1,9}", self[name]):
            raise SetupError(f"{name} must be a whole number, not {quote(self[name])}.")
        return int(self[name] or 0)


def page_of(items: Sequence[T], number: int, row: Callable[[T], JsonObject]) -> JsonObject:
    pages = max(1, -(-len(items) // PAGE_SIZE))
    number = max(1, min(number, pages))
    shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return {"total": len(items), "page": number, "pages": pages, "rows": [*map(row, shown)]}


def winner_of(bots: Sequence[str], end: ArenaEndRecord | MatchReport) -> str:
    if end.winner in (1, 2):
        return f"{bots[end.winner - 1]} won"
    return "both lost" if end.ended_by == "forfeit" else "draw"


class View:
    """One folder of results, as it was read. *name* is its path in the console's folder."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name

    def page(self, studies: Studies) -> JsonObject:
        """All that its page shows. *studies* gives any that lie inside it."""
        raise NotImplementedError

    def card(self, studies: Studies) -> JsonObject:
        """What the list of all results shows of it."""
        return {key: value for key, value in self.page(studies).items() if key not in _TABLES}

    def ending(self, folder: str) -> Ending:
        """How it ended, if it is not running. *folder* is its path, quoted for a shell."""
        raise NotImplementedError

    def matches(self, query: Query) -> JsonObject:
        """A page of its own games."""
        return page_of([], 1, dict)

    def reported(self) -> tuple[Results, Sequence[str]]:
        """The study that `report` shows for it, and notes to add."""
        return Results(self._path), ()


class StudyView(View):
    def __init__(self, path: Path, name: str) -> None:
        super().__init__(path, name)
        self._results = Results(path)
        self._progress, self._games = StudyProgress(self._results.study), list[GameRecord]()
        for game in self._results.games():
            self._progress.add(game)
            self._games.append(attrs.evolve(game, review=None))
        self._games.sort(key=lambda game: -game.index)

    def page(self, studies: Studies) -> JsonObject:
        card = self.card(studies)
        # The survey or the test of a search ends with that search.
        has_ending = not (card["running"] or (self._path.parent / LEARNING_FILE).exists())
        ending = attrs.asdict(self.ending(quoted(self._path))) if has_ending else None
        return {**card, **self._summary, "ending": ending}

    def ending(self, folder: str) -> Ending:
        return self._result.ending(folder)

    @cached_property
    def _result(self) -> StudyResult:
        played = StudyResult.after(self._progress)
        return attrs.evolve(played, interruption=self._results.interruption())

    def card(self, studies: Studies) -> JsonObject:
        brief = {key: value for key, value in self._summary.items() if key not in _TABLES}
        return {**brief, "running": self._results.is_running()}

    @cached_property
    def review(self) -> JsonObject:
        """Of what the games kept. The console plays none again for it."""
        kept = Counter[bool]()

        def reviews() -> Iterator[Review]:
            for game, one in self._results.reviews():
                kept[bool(game.review or game.error)] += bool(game.review or one.replay)
                inside = one.replay and Path(self._name, Path(one.replay).relative_to(self._path))
                yield attrs.evolve(one, replay=inside.as_posix() if inside else None)

        found = review_games(reviews())
        shown = {**found.to_dict(), "text": found.parts(brief=False), "unkept": kept[False]}
        return shown if kept.total() else {}

    @cached_property
    def _summary(self) -> JsonObject:
        study, summary = self._results.study, self._result.summary
        findings = summary.balance[:_MOST_FINDINGS]
        return {
            **{key: getattr(summary, key) for key in ("kind", "name", "game", "finished")},
            "stored": len(self._games),
            "planned": summary.planned_games,
            "advisers": [advisor.label for advisor in study.advisors],
            "warnings": [*summary.warnings, *self._results.damage()],
            "headline": formatting.headline(summary),
            "ranking": summary.ranking and attrs.asdict(summary.ranking),
            "ranking_table": formatting.ranking_table(summary),
            "reason": summary.reason,
            "traceback": summary.traceback,
            "details": list(formatting.details(summary)),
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

    def matches(self, query: Query) -> JsonObject:
        cell, cell_of = query.number("cell") if query["cell"] else None, self._results.study.cell_of
        games = [
            game
            for game in self._games
            if cell in (None, cell_of(game.index)) and query["result"] in ("", game.result)
        ]
        return page_of(games, query.number("page"), self._row)

    def _row(self, game: GameRecord) -> JsonObject:
        study, replay = self._results.study, self._results.replay_path(game.index)
        inside = Path(self._name, replay.relative_to(self._results.folder)).as_posix()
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


class LearningView(View):
    def __init__(self, path: Path, name: str) -> None:
        super().__init__(path, name)
        self._learning = read_learning(path)
        self._searched = sum(1 for _ in search_games(path))

    def page(self, studies: Studies) -> JsonObject:
        learning = self._learning
        survey, test = (str(PurePosixPath(self._name, one)) for one in (SURVEY_FOLDER, TEST_FOLDER))
        surveyed = studies(survey).page(studies)
        ending = None if surveyed["running"] else self.ending(quoted(self._path))
        bare = [labelled_rule(rule, self._labels) for rule in learning.rules]
        sentences = found_sentences(attrs.evolve(learning, rules=bare))
        is_tested = (self._path / TEST_FOLDER / STUDY_FILE).exists()
        return {
            "stage": learning.stage,
            "planned": learning.games,
            "opponents": learning.opponents,
            "bot": bot_name(self._last_summary),
            "ending": ending and attrs.asdict(ending),
            "tunes": list(learning.constants),
            "rules": [
                {
                    "text": text,
                    "about": rule.about,
                    "effect": rule.effect and attrs.asdict(rule.effect),
                }
                for rule, text in zip(learning.rules, sentences, strict=False)
            ],
            "notes": learning.notes,
            "rounds": [
                {**unstructure(one), "reply": None, "trials": list(map(self._trial, one.trials))}
                for one in learning.rounds
            ],
            "game": surveyed["game"],
            "running": surveyed["running"],
            "finished": learning.stage == "done",
            "stored": surveyed["stored"] + self._searched,
            "survey": survey,
            "test": {**studies(test).page(studies), "path": test} if is_tested else None,
        }

    def ending(self, folder: str) -> Ending:
        return learning_ending(self._learning, self._last_summary, folder)

    @cached_property
    def _last_summary(self) -> Summary:
        last = TEST_FOLDER if self._learning.stage == "done" else SURVEY_FOLDER
        return summarise(Results(self._path / last).progress())

    def reported(self) -> tuple[Results, Sequence[str]]:
        if self._learning.stage not in ("test", "done"):
            step = self.ending(quoted(self._path)).steps[-1]
            raise SetupError(f"{self._path}: its search is not over. {step.text}")
        return Results(self._path / TEST_FOLDER), found_sentences(self._learning)

    @cached_property
    def _labels(self) -> Labels:
        return labels_in(Results(self._path / SURVEY_FOLDER).study.arms[0].model_options.contract)

    def _trial(self, trial: Trial) -> JsonObject:
        rules = [rule_sentence(labelled_rule(one, self._labels)) for one in trial.playbook.rules]
        return {**unstructure(trial), "playbook": {"idea": trial.playbook.idea, "rules": rules}}


class LadderView(View):
    def __init__(self, path: Path, name: str) -> None:
        super().__init__(path, name)
        store = LadderStore(path)
        self._games = store.games()
        self._bots = store.bots()  # After the games, so that none of their bots is missing.

    def page(self, studies: Studies) -> JsonObject:
        return {**self._standings, **self.card(studies)}

    def card(self, studies: Studies) -> JsonObject:
        return {"stored": len(self._games), "bots": self._bots}

    @cached_property
    def _standings(self) -> JsonObject:
        try:
            require_extra("arena", "Rating a ladder", "openskill", "choix")
        except SetupError as error:
            return {"rows": [], "pairs": [], "problem": str(error)}
        from ...domain.arena.ratings import standings

        return attrs.asdict(standings(self._bots, self._games))

    def matches(self, query: Query) -> JsonObject:
        wanted = {query["bot"], query["rival"]} - {""}
        games = [game for game in self._games if wanted.issubset(game.fixture[1:])]
        return page_of(games, query.number("page"), self._row)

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
class Kind:
    """A kind of results.

    Attributes:
        page: Its page in the console's scripts, and its route.
        group: The key under which the console lists all of this kind.
        noun: What a sentence calls one.
        view: Reads one.
        files: All that its view reads. The first marks a folder as one of this kind.
        others: What else such a folder holds, which is no loose replay.
    """

    page: str
    group: str
    noun: str
    view: type[View]
    files: Sequence[str]
    others: Sequence[str] = ()


_STUDY_FILES = STUDY_FILE, GAMES_FILE, LOCK_FILE, INTERRUPTION_FILE
_LEARNING_FILES, _LEARNING_PARTS = (LEARNING_FILE, SEARCH_FILE), (SURVEY_FOLDER, TEST_FOLDER)
KINDS = (
    STUDY := Kind("study", "studies", "study", StudyView, _STUDY_FILES, [SPENDING_FILE]),
    Kind("learning", "learnings", "run", LearningView, _LEARNING_FILES, _LEARNING_PARTS),
    Kind("ladder", "ladders", "ladder", LadderView, [LADDER_FILE]),
)


def view_of(folder: Path) -> View:
    """For a folder of no known kind, it raises SetupError."""
    kind = next((kind for kind in KINDS if (folder / kind.files[0]).exists()), STUDY)
    return kind.view(folder, ".")
