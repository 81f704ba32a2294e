"""Find a playbook that wins: first a model writes some in rounds, and then the search goes on."""

import logging
from collections.abc import Callable, Sequence

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.errors import SetupError
from ...domain.learn.authoring import Author
from ...domain.learn.formatting import purpose, result_words
from ...domain.learn.records import Playbook, Round
from ...domain.learn.search import GAMES_A_SEED, Search
from ...domain.llm.exchange import Completion, Prompt
from ...domain.observation import Observation
from ...domain.review.study import review_in
from ...domain.study.records import GameRecord
from ...ports.learning import LearningStore
from .loop import Rounds
from .shortening import shortened, that_held
from .trials import ALONE, Trials

log = logging.getLogger("warcoach")

# The shares of the games that are kept for shortening the playbook, and for the search's finalists.
_SHORTENING, _FINAL = 0.2, 0.1
_SEARCH_ROUNDS, _SMALLEST_ROUND = 16, 16
_SEARCH_SEEDS = 10_000  # apart from those of the trials
_VETO_COST = 0.3
# The rounds with no new leader after which the search takes over, before and after a model's first.
_PATIENCE = (3, 5)


@attrs.frozen(kw_only=True)
class Writer:
    """A model that writes playbooks, in at most so many *rounds*, and to a *strategy* if any."""

    name: str
    ask: Callable[[Prompt], Completion | Exception]
    rounds: int
    strategy: str = ""


@attrs.define(kw_only=True)
class PlaybookFinder:
    """The games of a run of `learn` between its survey and its test.

    All that it does follows from its games and the model's replies, and *store* has both. So it
    resumes by starting again.

    Args:
        games: The moments of each of the bot's own games.
        distilled: What the advisors of the user's replays did.
    """

    trials: Trials
    contract: Contract
    games: Sequence[Sequence[Observation]]
    distilled: Sequence[Rule]
    writer: Writer | None
    seed: int
    store: LearningStore
    _rounds: list[Round] = attrs.field(factory=list, init=False)
    _notes: str = attrs.field(default="", init=False)

    def rounds(self) -> Rounds[None]:
        """Leaves the playbook to test in the store."""
        trials, writer, forbids = self.trials, self.writer, list[Rule]()
        total, strategy = trials.left, writer and writer.strategy
        kept = 0 if strategy else int(total * _SHORTENING)
        trials.batch = batch = min(trials.batch, max(2, total // 32))
        trials.left -= kept
        yield from trials.play([ALONE], batch)
        if self.distilled and not strategy:
            copied = Playbook(idea="What the advisor of your replays did.", rules=self.distilled)
            yield from self._try(Round(author="your replays"), [copied])
        if writer:
            trials.batch = min(batch, max(2, total // (4 * writer.rounds)))
            yield from self._write(writer)
            trials.batch = batch
        best = trials.leader(but=ALONE)
        if not strategy and (best is None or trials.left >= 8 * trials.batch):
            forbids = yield from self._search(best, int(total * _FINAL))
        trials.left += kept
        if (best := trials.leader(but=ALONE)) is None:
            why = self._rounds[-1].problems[0]
            raise SetupError(f"a strategy needs a playbook from the model, and it gave none: {why}")
        rules = that_held(trials, best) if strategy else (yield from shortened(trials, best))
        rules = [attrs.evolve(one, about=one.about or purpose(one, self.contract)) for one in rules]
        self._save(stage="test", rules=[*rules, *forbids])

    def _write(self, writer: Writer) -> Rounds[None]:
        trials, stored = (
            self.trials,
            [r for r in self.store.learning.rounds if r.author == writer.name],
        )
        dry, failures, has_led = 0, 0, False
        views = [view for game in self.games for view in game]
        author = Author(self.contract, views, self._review(ALONE), writer.strategy)
        for number in range(writer.rounds):
            if trials.left < 3 * trials.batch:
                return
            before = trials.leader(but=ALONE)
            asked = stored[number] if number < len(stored) else self._ask(writer, author, number)
            playbooks, notes, problems = author.read(asked.reply or "")
            if asked.reply is not None:
                asked = attrs.evolve(asked, problems=problems)
            yield from self._try(asked, playbooks)
            leader = trials.leader(but=ALONE)
            if playbooks and notes:
                self._notes = notes
            failures = 0 if playbooks else failures + 1
            is_better = leader and leader is not before and trials.beats_alone(leader, 0.5)
            dry, has_led = (0, True) if is_better else (dry + 1, has_led)
            if asked.reply is None or failures == 2:
                log.warning("%s is asked no more: %s", writer.name, asked.problems[-1])
                return
            if dry >= _PATIENCE[has_led] and not writer.strategy:
                log.info("%s has found nothing better in %d rounds.", writer.name, dry)
                return

    def _ask(self, writer: Writer, author: Author, number: int) -> Round:
        trials, leader = self.trials, self.trials.leader(but=ALONE)
        last = [trial.playbook for trial in self._rounds[-1].trials] if self._rounds else []
        # Since the opponents last moved up, a loser may have only a game left to show.
        played = (one for one in last if len(trials.records(one)) >= trials.batch)
        shown = {one.key: one for one in [leader, *played] if one}
        reviews = [(trials.trial(one), self._review(one)) for one in shown.values()]
        rounds_left = min(writer.rounds - number, trials.left // (3 * trials.batch))
        prompt = author.prompt(self._rounds, reviews, self._notes, rounds_left)
        answer = writer.ask(attrs.evolve(prompt, sample=f"learn/{self.seed}"))
        if isinstance(answer, Completion):
            return Round(author=writer.name, reply=answer.text)
        return Round(author=writer.name, problems=[str(answer)])

    def _review(self, playbook: Playbook) -> str:
        return "\n".join(filter(None, self.trials.review(playbook).parts().values()))

    def _try(self, proposed: Round, playbooks: Sequence[Playbook]) -> Rounds[None]:
        """Race them, and keep the round. Its reply is stored first, since that was paid for."""
        self._rounds.append(attrs.evolve(proposed, trials=()))
        self._save()
        if playbooks:
            yield from self.trials.race(playbooks)
            tried = [self.trials.trial(one) for one in playbooks]
            self._rounds[-1] = attrs.evolve(proposed, trials=tried)
            yield from self.trials.climb()
            self._save()
            if len(self._rounds) >= len(self.store.learning.rounds):
                best = max(tried, key=lambda trial: (trial.leads, trial.score))
                log.info(
                    "Round %d: %s It %s.", len(self._rounds), best.playbook.idea, result_words(best)
                )

    def _search(self, best: Playbook | None, kept: int) -> Rounds[list[Rule]]:
        """Look for rules to add to *best*, if that clearly helps, with all but *kept* games.

        Returns the forbids that it found.
        """
        trials = self.trials
        base = best.rules if best and self.writer and trials.beats_alone(best, 1.5) else ()
        search = Search(self.contract, self.games, self.seed)
        total, done = max(GAMES_A_SEED, trials.left - max(kept, 2)), 0
        size = max(_SMALLEST_ROUND, total // _SEARCH_ROUNDS // GAMES_A_SEED * GAMES_A_SEED)
        while count := min(size, total - done):
            # Opponents take turns, each for one seed of either side.
            seeds = [game // GAMES_A_SEED for game in range(done, done + count)]
            opponents = [trials.slot(seed // 2)[0] for seed in seeds]
            asked = zip(search.ask(count, done / total), opponents, seeds, strict=True)
            records = yield from trials.games(
                [
                    trials.task([*base, *rules], one, _SEARCH_SEEDS + seed)
                    for rules, one, seed in asked
                ]
            )
            search.tell([trials.score(one) - _vetoed(one) for one in records], opponents)
            if any(done < share * total <= done + count for share in (0.4, 0.65)):
                search.widen()
            if (done := done + count) < 0.6 * total:
                trials.move_up(sum(record.result == "win" for record in records), count)
            self._save(rules=[*base, *search.best(1.0)])
        ideas = {1.0: "The search's surest rules.", 0.3: "With its less sure rules too."}
        found = [Playbook(idea=idea, rules=[*base, *search.best(z)]) for z, idea in ideas.items()]
        found += [best] if best else []
        yield from self._try(
            Round(author="the search"), [*{one.key: one for one in found}.values()]
        )
        return search.forbids((trials.leader(but=ALONE) or ALONE).rules)

    def _save(self, **changes: object) -> None:
        stored, trials = self.store.learning, self.trials
        if len(self._rounds) < len(stored.rounds):
            return  # It is catching up with the run that it resumes.
        now = {
            "stage": "search",
            "opponents": list(filter(None, trials.opponents)),
            "rounds": [*self._rounds],
            "rules": (trials.leader(but=ALONE) or ALONE).rules,
            "notes": self._notes,
            "played": self.store.survey.study.games + trials.played,
        }
        self.store.save(attrs.evolve(stored, **{**now, **changes}))  # type: ignore[arg-type]


def _vetoed(record: GameRecord) -> float:
    """What a game's vetoes cost its score, so that no rule leaves it to them to say when."""
    seconds = sum(use.seconds.get("vetoed", 0) for use in review_in(record).rules)
    return _VETO_COST * min(1.0, seconds / (record.game_seconds or 1))
