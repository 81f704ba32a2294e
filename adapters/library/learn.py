"""`warcoach.learn`"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from ...application.sources import BlockingSource
from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.game import Setup
from ...domain.learn.formatting import rule_sentence
from ...domain.learn.records import Learning
from ...domain.llm.budget import Budget
from ...domain.llm.options import HEADLESS_TIMEOUT, ModelOptions
from ...domain.structuring import unstructure
from ...domain.study import formatting
from ...domain.study.records import Measure, measure_named
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ..extras import require_extra
from ..settings import Settings, option
from ..storage.contracts import contract_from
from ..storage.learning import LearningWriter
from ..storage.paths import user_path
from ..storage.replay_file import read_replay
from ..storage.results import new_folder
from ..wiring import open_llm
from ..workers.broker import StoredLedger
from ..workers.models import advisor_of
from ..workers.runners import Scale, open_runner
from .arguments import FilePath, game_and_setup, plain
from .compare import Comparison, comparison_of
from .studies import prepare

if TYPE_CHECKING:
    from ...application.study.learn import Progress

_MOST_REPLAYS = 200  # of one folder


@attrs.frozen(kw_only=True)
class Learned:
    """What `learn` found. Printed, it gives the sentences that the command does.

    Attributes:
        rules: The playbook. It is empty unless the test showed a gain.
        contract: The bot's contract with those rules, or None.
        file: Where that was written, or None.
        tried: The playbook that was tested, whatever came of it.
        games: How many were played before the test.
        opponents: Those that it learned and was tested against.
        test: The comparison on fresh seeds, with its `verdict`, `difference` and `interval`.
        out: The folder of the results.
    """

    rules: Sequence[Rule]
    contract: Contract | None = attrs.field(repr=False)
    file: Path | None
    tried: Sequence[Rule] = attrs.field(repr=False)
    games: int
    opponents: Sequence[str]
    test: Comparison
    out: Path

    def __str__(self) -> str:
        return "\n".join([*self.findings(), "", str(self.test), "", self.conclusion()])

    def findings(self) -> list[str]:
        against = f" against {' and '.join(self.opponents)}" * bool(self.opponents)
        heading = (
            f"The best rules of {self.games:,} games{against}, with the search's estimate of "
            "what each adds to its score:"
        )
        return [heading, *(f"  {rule_sentence(rule)}" for rule in self.tried)]

    def conclusion(self) -> str:
        if self.file:
            return f"Wrote {self.file}. Name it with --contract, or as your bot's coach_contract."
        if self.test.reason:
            return "The test could give no verdict, so no advice was written."
        if self.test.verdict == "undecided":
            return "A gain is not yet proven, so no advice was written."
        return "The test on fresh seeds showed no gain, so no advice was written."

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them."""
        test = self.test.to_dict()
        return {
            "rules": len(self.rules),
            "games": self.games,
            **{key: test[key] for key in ("verdict", "reason", "difference", "interval")},
            "file": self.file and str(self.file),
            "opponents": list(self.opponents),
            "tried": unstructure(self.tried),
            "test": test,
            "out": str(self.out),
        }


@attrs.frozen(kw_only=True)
class LearnFlags:
    """The flags that only `learn` has."""

    to: str | None = option(
        None,
        "The contract to write. Default: learned.toml, or the next free name.",
        "Learn",
        "FILE",
    )
    games: int = option(800, "The most games to search with.", "Learn")
    pairs: int = option(200, "The most pairs of the test. It stops sooner if it can.", "Learn")
    margin: float = option(0.1, "A difference below this counts as none.", "Learn")
    measure: str = option(
        "wins", "What decides the test: wins, result, lead or score.", "Learn", "NAME"
    )


def learn(
    game: str | GameFacade = "rts",
    llm: LLMClient | None = None,
    *,
    to: FilePath | None = None,
    games: int = 800,
    replays: Sequence[FilePath] = (),
    pairs: int = 200,
    margin: float = 0.1,
    measure: Measure = "wins",
    seed: int = 1,
    map: FilePath | None = None,
    deployment: str | None = None,
    opponent: str | None = None,
    minutes: float | None = None,
    contract: Contract | FilePath | None = None,
    every: float | None = None,
    latency: float = 2.0,
    timeout: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: FilePath | None = None,
    **options: Json,
) -> Learned:
    """Find a playbook that wins and test it, as `warcoach learn` does. It prints nothing.

    Args:
        game: A name as for `--game`, or your own `GameFacade`.
        llm: A model that reads reviews of lost matches and proposes rules. It plays no game.
        to: The contract file to write. It must not exist. With None it is `learned.toml`, or the
            next free name.
        games: The most games to search with.
        replays: Files or folders of a model's matches, whose advice is tried too.
        pairs, margin, measure: For the test, as for `compare`.
        opponent: One, or several with commas between. With None, two levels of the bot's size.
        seed, map, deployment, minutes, contract, every, latency, timeout: As for `play`.
        workers, cluster, out: As for `compare`.
        options: The game's own, such as `race="orc"` or `bot="my_bot.py"`.
    """
    opened, setup = game_and_setup(
        game, options, seed=seed, map=map, deployment=deployment, opponent=opponent, minutes=minutes
    )
    given = None if contract is None else contract_from(contract, Path())
    flags = LearnFlags(to=plain(to), games=games, pairs=pairs, margin=margin, measure=measure)
    return run_learning(
        opened,
        setup,
        ModelOptions(every=every, latency=latency, contract=given),
        flags,
        [str(path) for path in replays],
        Settings(timeout=timeout, out=plain(out)),
        Scale(workers=workers, cluster=cluster),
        llm=llm,
        game_is_named=isinstance(game, str),
    )


def run_learning(
    game: GameFacade,
    setup: Setup,
    pace: ModelOptions,
    flags: LearnFlags,
    replays: Sequence[str],
    settings: Settings,
    scale: Scale,
    watch: "Callable[[Path], Progress]" = lambda folder: lambda *_: nullcontext(lambda: None),
    *,
    llm: LLMClient | None = None,
    game_is_named: bool = True,
) -> Learned:
    """The run that these flags ask for. *watch* is told the results' folder when games begin."""
    require_extra("learn", "warcoach learn", "numpy", "tomlkit")
    from ...application.study import learn as use_case
    from ..storage.learned_contract import check_target, contract_text, is_written, write_new

    advisor, files = advisor_of(settings), list(_replay_files(replays))
    model_name = ["a given model"] if llm else [advisor.name] * advisor.is_model
    learning = Learning(games=flags.games, sources=[*model_name, *replays])
    check_target(flags.to, settings.out_folder)
    setups, are_levels = use_case.setups_to_learn_on(game, setup)
    pace = attrs.evolve(pace, timeout=settings.timeout_or(HEADLESS_TIMEOUT))
    learner = use_case.Learner(
        game=game,
        setups=setups,
        are_levels=are_levels,
        options=pace,
        contract=use_case.contract_to_extend(game, setups[0], pace),
        pairs=flags.pairs,
        margin=flags.margin,
        measure=measure_named(flags.measure),
        replays=[read_replay(file) for file in files],
    )
    learner.test(learning)  # so that a mistake in its flags shows now, and not after the search
    stand_ins = {name: Settings(llm=name) for name in ("heuristic", "off")}
    prepared = prepare(learner.survey(flags.games), game, stand_ins, game_is_named=game_is_named)
    own_games = {} if game_is_named else {setup.game: game}
    with ExitStack() as opened:
        ledger = StoredLedger(settings.budget)
        if advisor.is_model and not llm and (llm := open_llm(settings, ledger)):
            opened.enter_context(closing(llm))
        model = opened.enter_context(closing(BlockingSource(llm))) if llm else None
        runner = opened.enter_context(
            open_runner(stand_ins, scale, StoredLedger(Budget()), flags.games, own_games)
        )
        folder = settings.out_folder
        if not settings.out:
            folder = new_folder(folder, prepared.study, f"learn-{setup.game}")
        store = opened.enter_context(LearningWriter(folder, learning, prepared.study))
        ledger.resume(store.survey.spent(), store.survey.charge)
        progress = _checking(watch(folder), prepared.check_bot_modules)
        learner = attrs.evolve(learner, model=model)
        result = learner.run(prepared.study, runner, store, progress)
        test, learning = (
            comparison_of(attrs.evolve(result, spent=store.survey.spent())),
            store.learning,
        )
        rules = learning.rules if test.verdict == "helps" else []
        contract, file = learner.contract_with(rules) if rules else None, None
        if contract and learning.file and is_written(learning.file, flags.to):
            file = Path(learning.file)
        elif contract:
            notes = _notes(learning, test)
            file = write_new(
                flags.to, lambda at: contract_text(contract, learner.contract, at, notes)
            )
        store.save(attrs.evolve(learning, stage="done", file=str(file.resolve()) if file else None))
    return Learned(
        rules=rules,
        contract=contract,
        file=file,
        tried=learning.rules,
        games=flags.games,
        opponents=learning.opponents,
        test=test,
        out=folder,
    )


def _checking(progress: "Progress", check: Callable[[], None]) -> "Progress":
    @contextmanager
    def checked(unit: str, total: int, done: int) -> Iterator[Callable[[], None]]:
        with progress(unit, total, done) as advance:

            def check_and_advance() -> None:
                check()
                advance()

            yield check_and_advance

    return checked


def _replay_files(given: Sequence[str]) -> Iterator[Path]:
    for path in map(user_path, given):
        if not path.is_dir():
            yield path
        elif files := sorted(path.glob("replays/*/*.jsonl")) or sorted(path.glob("*.jsonl")):
            yield from files[:_MOST_REPLAYS]
        else:
            raise SetupError(f"{path}: holds no replay.")


def _notes(learning: Learning, test: Comparison) -> list[str]:
    against = f" against {' and '.join(learning.opponents)}" * bool(learning.opponents)
    measure = formatting.MEASURES[test.summary.measure]
    return [
        f"Learned in {learning.games:,} games{against}. These rules belong to that bot.",
        f"On fresh seeds they gain {formatting.points(test.difference)} points of {measure} "
        f"(95% interval {formatting.span(test.interval)}, {test.pairs} pairs).",
        "Each effect is the search's own estimate of what that advice adds to its score.",
    ]
