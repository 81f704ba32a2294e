"""What `learn` and `tune` share: their options, and the opening of their workers and folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import attrs

from ...domain.frozen import JsonObject
from ...domain.learn.records import Learning
from ...domain.llm.budget import Budget
from ...domain.study.records import Measure, measure_named
from ..flags import flag, options
from ..llm import LocalLedger
from ..settings import Model
from ..storage.learning import LearningWriter
from .compare import Comparison, VerdictOptions
from .match_options import MatchOptions
from .studies import CheckedStudy, StudyOptions, WorkerOptions

if TYPE_CHECKING:
    from ...application.study.improvement import Improvement


@options("Search")
class ImprovementOptions(WorkerOptions, VerdictOptions, MatchOptions):
    games: int = flag("The most games before the test.", default=800, within=(24, 50_000))
    min_pairs: int = flag("The fewest pairs that the final test plays.", default=24)
    measure: Measure = flag(
        "What decides the test: wins, result, lead or score.", "NAME", default="wins"
    )

    def keywords(self) -> dict[str, Any]:
        """Those that every `Improvement` takes."""
        from ...application.study.improvement import setups_to_learn_on

        setups, are_levels = setups_to_learn_on(self.opened_game, self.setup())
        return {
            **{name: getattr(self, name) for name in ("games", "pairs", "min_pairs", "margin")},
            **{"game": self.opened_game, "setups": setups, "are_levels": are_levels},
            "measure": measure_named(self.measure),
        }

    @contextmanager
    def opened(
        self, command: str, improvement: "Improvement", learning: Learning
    ) -> Iterator[tuple[LearningWriter, Callable[[], Comparison]]]:
        """The run's folder, and a function that plays all that is left of it, up to its test."""
        improvement.test(learning)  # so that a mistake in its flags shows before the search
        stand_ins, name = {one: Model(one) for one in ("heuristic", "off")}, self.setup().game
        survey = CheckedStudy(
            improvement.survey(), improvement.game, stand_ins, named=isinstance(self.game, str)
        )
        workers = StudyOptions.of(self).open_loop(
            stand_ins, LocalLedger(Budget()), self.games, survey.own_games
        )
        with (
            workers as loop,
            LearningWriter(self.folder_for(f"{command}-{name}"), learning, survey.study) as store,
        ):
            loop.check = survey.check_bot_modules

            def play() -> Comparison:
                about = f"{name}: up to {self.games:,} games, and then a test"
                self.watcher.study_began(store.folder, about)
                result = improvement.run(survey.study, loop, store)
                return Comparison.of(attrs.evolve(result, spent=store.survey.spent()))

            yield store, play


def outcome_keys(test: Comparison, games: int, opponents: Sequence[str]) -> JsonObject:
    """What `--json` has for both."""
    figures = test.to_dict()
    return {
        "games": games,
        **{key: figures[key] for key in ("verdict", "reason", "difference", "interval")},
        "opponents": list(opponents),
        "test": figures,
    }
