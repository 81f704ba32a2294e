"""`warcoach.fork`"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from ...application.study.fork import (
    ASKED,
    KEEP,
    THEN,
    Change,
    Fork,
    Forker,
    end_of,
    forkable,
)
from ...application.study.loop import Rounds
from ...domain.errors import SetupError, unknown_name
from ...domain.frozen import JsonObject
from ...domain.llm.exchange import USER, Completion, Reply
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.replay.decisions import Decision
from ...domain.replay.recording import Recording
from ...domain.replay.records import EndRecord, ForkEffect, ForkOrigin, Header, to_json
from ...domain.study.ending import Ending, fork_ending
from ..flags import flag, options, public
from ..llm import LocalLedger, is_model
from ..settings import Model, StoredGames
from ..storage.paths import quoted
from ..storage.replay_file import JsonlSink, read_replay
from ..wiring import stored_games
from .stored import ReplayArgument
from .studies import StudyOptions, advisor_of

_PLAY_ON = ("off", "heuristic", "fake", "llm")


@attrs.frozen(kw_only=True)
class Forked:
    """What `fork` found.

    Attributes:
        end: How the original match ended.
        decisions: Those of its decisions that could be changed.
        forks: Each that was changed, with what that was worth. In a ranking, the best come first.
        is_ranking: Whether every decision was changed in turn.
        asked: Who was asked in a decision's place, or None.
        then: Who played on.
        replay: For one decision, the changed match with the original's own dice.
        ending: For one decision, the sentences that the command ends with.
    """

    end: EndRecord = attrs.field(repr=False)
    decisions: Sequence[Decision] = attrs.field(repr=False)
    forks: Sequence[tuple[Fork, ForkEffect]] = attrs.field(repr=False)
    is_ranking: bool
    asked: str | None
    then: str
    replay: Path | None = None
    ending: Ending | None = attrs.field(default=None, repr=False)

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them."""
        if self.is_ranking:
            ranking = [{**_facts(*pair), "won": 0.0 - pair[1].difference} for pair in self.forks]
            unchanged = len(self.decisions) - len(self.forks)
            return {"ranking": ranking, "unchanged": unchanged, "then": self.then}
        if not self.forks:
            listed = [
                {"decision": one.number, "game_seconds": one.asked_at, "choice": one.choice}
                for one in self.decisions
            ]
            return {"reproduced": True, "state_hash": self.end.state_hash, "decisions": listed}
        one, effect = self.forks[0]
        return {
            **_facts(one, effect),
            "result": one.same_dice.outcome.result,
            "state_hash": one.same_dice.state_hash,
            "identical": one.same_dice.state_hash == self.end.state_hash,
            "corrections": [str(correction) for correction in one.now.corrections],
            "vetoes": one.vetoes,
            "then": self.then,
            "replay": str(self.replay),
        }


def _facts(one: Fork, effect: ForkEffect) -> JsonObject:
    when = {"decision": one.was.number, "game_seconds": one.was.asked_at}
    return {**when, "was": one.was.choice, "now": one.now.choice, **attrs.asdict(effect)}


@options("Fork")
class ForkOptions(StudyOptions, StoredGames, ReplayArgument):
    decision: int | None = flag(
        "The decision to change. Leave out to list them.", "N", default=None
    )
    rank: bool = flag("Rank every decision by what it won or lost.", default=False)
    with_: str | None = flag(
        "Put this plan, or these actions, in its place.", "JSON", default=None, spelling="--with"
    )
    ask: bool = flag("Replace the decision with the answer of --llm.", default=False)
    keep: bool = flag("Change nothing.", default=False)
    then: str | None = flag(
        "Who plays on: off, heuristic, fake, or llm for --llm. "
        "Default: the match's own advisor, or the rules if that was a model.",
        "NAME",
        default=None,
    )
    seeds: int | None = flag(
        "How many games to play on. Default: 40, or 12 to rank.", default=None, within=(1, 10_000)
    )
    seed: int = flag("Another number gives those games other luck.", default=1)
    run_bots: bool = flag("Run the bot files that the replay names.", default=False)

    def change(self) -> Change:
        if self.then not in (None, *_PLAY_ON):
            raise SetupError(f"--then: {unknown_name('name', self.then, _PLAY_ON)}")
        if self.rank and (self.decision is not None or self.keep):
            raise SetupError("--rank changes every decision, so leave out --decision and --keep.")
        if self.ask + self.keep + (self.with_ is not None) > 1:
            raise SetupError("give only one of --with, --ask and --keep.")
        if self.with_ is None:
            return KEEP if self.keep else Change("ask" if self.ask else "replace")
        if self.decision is None:
            raise SetupError("--with needs --decision N.")
        return Change("replace", [Reply(completion=Completion(self.with_), author=USER)])

    def advisors(self, original: Recording) -> Mapping[str, Model]:
        own = original.options.llm
        has_playbook = original.contract is not None and original.contract.has_heuristic
        then = self.then or (
            own if own == "fake" or (own == "heuristic" and has_playbook) else "off"
        )
        if not has_playbook and "heuristic" in (then, self.ask and self.llm_name):
            raise SetupError("this match's contract has no playbook for the heuristic to play.")
        if (self.ask or then == "llm") and not (self.llm or self.base_url):
            raise SetupError("--ask and --then llm need --llm.")
        return {
            ASKED: self if self.ask else self.overridden({"llm": "off"}),
            THEN: self if then == "llm" else self.overridden({"llm": then}),
        }

    def numbers(self, known: Sequence[int]) -> Sequence[int]:
        if not known and (self.rank or self.decision is not None):
            raise SetupError("this match has no decision to fork: nothing advised it.")
        if self.decision is None:
            return known if self.rank else []
        if self.decision not in known:
            raise SetupError(
                f"there is no decision {self.decision} to change. They run from {known[0]} to "
                f"{known[-1]}; leave out --decision for the list."
            )
        return [self.decision]


@public(ForkOptions)
def fork(given: ForkOptions) -> Forked:
    """Change one decision of a match and play on over many seeds, as `warcoach fork` does."""
    change, original = given.change(), read_replay(given.path)
    end, decisions = end_of(original), forkable(original)
    stored_games(given)(original.setup.game)  # It refuses a game that is not trusted.
    numbers, advisors = given.numbers(list(decisions)), given.advisors(original)
    uses_llm, seeds = given.ask or given.then == "llm", given.seeds or (12 if given.rank else 40)
    if numbers and not uses_llm and is_model(given.llm_name):
        given.watcher.note("--llm is not used. Add --ask for its answer at the decision.")
    labels = {name: advisor_of(model).label for name, model in advisors.items()}
    timeout = given.timeout_or(HEADLESS_TIMEOUT) if uses_llm else None
    forker = Forker(original, labels, timeout, given.run_bots)

    def rounds() -> Rounds[list[tuple[Fork, ForkEffect]]]:
        forks = yield from forker.forks(numbers, change)
        if given.rank:
            forks = [one for one in forks if one.now.choice != one.was.choice]
        elif forks and forks[0].problem and (given.ask or given.with_ is not None):
            raise SetupError(f"the replacement cannot be used: {forks[0].problem}")
        return list(zip(forks, (yield from forker.weigh(forks, seeds, given.seed)), strict=True))

    matches = 1 + len(numbers) * (1 + 2 * seeds)
    with given.open_loop(advisors, LocalLedger(given.budget), matches) as loop:
        weighed = loop.play(rounds(), "matches", matches)
    if any(effect.seeds < seeds for _, effect in weighed):
        lacks = not all(one.same_dice.can_reseed for one, _ in weighed)
        how = " A match needs a reseed() method to play on with other luck." * lacks
        given.watcher.note(f"Where every seed gives the same game, it counts once.{how}")
    forked = Forked(
        end=end,
        decisions=list(decisions.values()),
        # A decision won what its replacement would have lost.
        forks=sorted(weighed, key=lambda pair: (pair[1].difference, pair[1].lead_difference)),
        is_ranking=given.rank,
        asked=labels[ASKED] if given.ask else None,
        then=labels[THEN],
    )
    return _stored(forked, original, given.out_folder) if weighed and not given.rank else forked


def _stored(forked: Forked, original: Recording, folder: Path) -> Forked:
    """Write the changed match, with all that the console shows of the change."""
    (one, effect), source = forked.forks[0], Path(original.source).resolve()
    shared = next((up for up in source.parents if folder.resolve().is_relative_to(up)), None)
    origin = ForkOrigin(
        replay=source.relative_to(shared or source.anchor).as_posix(),
        decision=one.was.number,
        was=one.was.choice,
        result=forked.end.result,
        state_hash=forked.end.state_hash,
        then=forked.then,
        effect=effect,
    )
    with JsonlSink.in_folder(folder, f"{original.setup.game}-fork{origin.decision}") as sink:
        for record in one.same_dice.replay:
            line = attrs.evolve(record, fork=origin) if isinstance(record, Header) else record
            sink.write(to_json(line))
    result, state_hash = one.same_dice.outcome.result, one.same_dice.state_hash
    ending = fork_ending(origin, result, state_hash, quoted(sink.path))
    return attrs.evolve(forked, replay=sink.path, ending=ending)
