"""`warcoach.learn`"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.learn.ending import learning_ending
from ...domain.learn.formatting import against_words, rule_sentence
from ...domain.learn.records import Learning, Round
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.llm.ref import is_model
from ...domain.structuring import unstructure
from ...domain.study import formatting
from ...domain.study.ending import Ending
from ..extras import require_extra
from ..flags import FilePath, flag, options, public
from ..llm import LocalLedger
from ..storage.paths import quoted, user_path
from ..storage.replay_file import read_replay
from ..wiring import using_llm
from ..workers.broker import RequestBroker
from ..workers.worker import RelayedRequest
from .compare import Comparison
from .improvement import ImprovementOptions, outcome_keys
from .match_options import Strategy, strategy_from
from .studies import StudyOptions, advisor_of

_MOST_REPLAYS = 200  # of one folder


@attrs.frozen(kw_only=True)
class Learned:
    """What `learn` found. Printed, it gives the sentences that the command does.

    Attributes:
        rules: The playbook. It is empty unless the test showed a gain, or a strategy asked for it.
        contract: The bot's contract with those rules, or None.
        file: Where that was written, or None.
        tried: The playbook that was tested, whatever came of it.
        rounds: Each round's playbooks, with their ideas and results.
        notes: What the model learned of the bot.
        games: How many were played before the test.
        opponents: Those that it was tested against.
        test: The comparison on fresh seeds, with its `verdict`, `difference` and `interval`.
        out: The folder of the results.
        ending: The sentences that the command ends with.
    """

    rules: Sequence[Rule]
    contract: Contract | None = attrs.field(repr=False)
    file: Path | None
    tried: Sequence[Rule] = attrs.field(repr=False)
    rounds: Sequence[Round] = attrs.field(repr=False)
    notes: str = attrs.field(repr=False)
    games: int
    opponents: Sequence[str]
    test: Comparison
    out: Path
    ending: Ending = attrs.field(repr=False)

    def __str__(self) -> str:
        return "\n".join([*self.findings, "", str(self.test), "", *self.ending.lines()])

    @property
    def findings(self) -> list[str]:
        against = against_words(self.opponents)
        worth = ", with what each rule added to its score" * any(one.effect for one in self.tried)
        lines = (f"  {rule_sentence(rule)}\n    {rule.about}".rstrip() for rule in self.tried)
        return [f"The best playbook of {self.games:,} games{against}{worth}:", *lines]

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them."""
        return {
            "rules": len(self.rules),
            **outcome_keys(self.test, self.games, self.opponents),
            "file": self.file and str(self.file),
            "tried": unstructure(self.tried),
            "rounds": unstructure(self.rounds),
            "notes": self.notes,
            "out": str(self.out),
        }


@options("Learn")
class LearnOptions(Strategy, StudyOptions, ImprovementOptions):
    replays: Sequence[FilePath] = flag(
        "Replays of a model's matches, or their folders. Its advice is tried.",
        default=(),
        is_argument=True,
    )
    to: FilePath | None = flag(
        "The contract to write. Default: learned.toml, or the next free name.", "FILE", default=None
    )
    rounds: int = flag(
        "The most rounds of --llm. Each is one request.", default=12, within=(1, 200)
    )


@public(LearnOptions)
def learn(given: LearnOptions) -> Learned:
    """Find a playbook that wins and test it, as `warcoach learn` does. It prints nothing.

    `game` may also be your own `GameFacade`, and `llm` a client. `opponent` may list several,
    with commas between. Any other keyword is an option of the game.

    With a `contract`, `game` may be a function `match(seed, advise)`, which plays one match, calls
    `advise(facts)` on each turn, and returns "win", "loss", "draw" or a lead from -1 to 1.
    """
    require_extra("learn", "warcoach learn", "cmaes", "numpy", "tomlkit")
    from ...application.study.learn import Learner, contract_to_extend
    from ...application.study.playbooks import Writer
    from ..storage.learned_contract import check_target, contract_text, is_written, write_new

    name, strategy = advisor_of(given).label, strategy_from(given.strategy).text_alone()
    paths, to = list(map(str, given.replays)), str(given.to) if given.to else None
    asks = bool(given.client) or is_model(given.llm_name)
    if strategy and not asks:
        raise SetupError("only a model can turn --strategy into rules. Name one with --llm.")
    method = [f"{given.rounds} rounds of {name}"] * asks
    method += [f"the strategy {strategy!r}"] * bool(strategy)
    check_target(to, given.out_folder)
    shared, replays = given.keywords(), [read_replay(file) for file in _replay_files(paths)]
    pace = given.model_options(timeout=given.timeout_or(HEADLESS_TIMEOUT))
    learner = Learner(
        **shared,
        options=attrs.evolve(pace, timeout=HEADLESS_TIMEOUT),
        contract=contract_to_extend(given.opened_game, shared["setups"][0], pace),
        replays=replays,
        used_seeds=[replay.header.setup.seed for replay in replays if replay.header.setup],
    )
    with ExitStack() as opened:
        ledger = LocalLedger(given.budget)
        if llm := asks and opened.enter_context(using_llm(given, ledger)):
            broker = opened.enter_context(closing(RequestBroker({name: llm}, 1, given.max_wait)))
            writer = Writer(
                name=name,
                ask=lambda prompt: broker.answer(RelayedRequest(name, prompt, pace.timeout)),
                rounds=given.rounds,
                strategy=strategy,
            )
            learner = attrs.evolve(learner, writer=writer)
        learning = Learning(games=given.games, method=[*method, *paths])
        store, play = opened.enter_context(given.opened("learn", learner, learning))
        if llm:
            opened.callback(lambda: broker.forget([name] * _gave_junk(store.learning, name)))
        ledger.resume(store.survey.spent(), store.survey.charge)
        test, learning = play(), store.learning
        is_sound = not any(cell.reason for cell in test.summary.cells)
        rules = learning.rules if test.verdict == "helps" or (strategy and is_sound) else []
        contract, file = learner.contract_with(rules, learning.notes) if rules else None, None
        if contract and learning.file and is_written(learning.file, to):
            file = Path(learning.file)
        elif contract:
            heading = _heading(learning, test)
            file = write_new(to, lambda at: contract_text(contract, learner.contract, at, heading))
        store.save(attrs.evolve(learning, stage="done", file=str(file.resolve()) if file else None))
    return Learned(
        rules=rules,
        contract=contract,
        file=file,
        tried=learning.rules,
        rounds=learning.rounds,
        notes=learning.notes,
        games=learning.played,
        opponents=learning.opponents,
        test=test,
        out=store.folder,
        ending=learning_ending(store.learning, test.summary, quoted(store.folder)),
    )


def _gave_junk(learning: Learning, name: str) -> bool:
    """Whether no reply held a playbook, as when a server is broken."""
    return all(one.problems and not one.trials for one in learning.rounds if one.author == name)


def _replay_files(given: Sequence[str]) -> Iterator[Path]:
    for path in map(user_path, given):
        if not path.is_dir():
            yield path
        elif files := sorted(path.glob("replays/*/*.jsonl")) or sorted(path.glob("*.jsonl")):
            yield from files[:_MOST_REPLAYS]
        else:
            raise SetupError(f"{path}: holds no replay.")


def _heading(learning: Learning, test: Comparison) -> list[str]:
    against = against_words(learning.opponents)
    measure = formatting.MEASURES[test.summary.measure]
    return [
        f"Learned in {learning.played:,} games{against}. These rules belong to that bot.",
        f"On fresh seeds they gain {formatting.points(test.difference)} points of {measure} "
        f"(95% interval {formatting.span(test.interval)}, {test.pairs} pairs).",
    ]
