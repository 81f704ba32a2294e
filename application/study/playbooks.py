"""Find a playbook that wins: try the contract's suggestions, let a model write some, and search."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.errors import SetupError
from ...domain.learn.authoring import Author
from ...domain.learn.candidates import middle_advice, pick_advice
from ...domain.learn.effects import GAMES_A_SEED
from ...domain.learn.formatting import purpose, result_words
from ...domain.learn.numbers import Numbers
from ...domain.learn.optimizer import Optimizer
from ...domain.learn.records import Playbook, Round
from ...domain.learn.search import Search
from ...domain.learn.suggestions import SuggestionSearch
from ...domain.llm.exchange import Completion, Prompt
from ...domain.observation import Observation
from ...ports.learning import LearningStore
from .loop import Rounds
from .searching import search_numbers, search_rules
from .shortening import shortened, that_held
from .trials import ALONE, Trials

log = logging.getLogger("warcoach")

# The shares of all games that are kept for shortening a model's playbook, for shortening the
# search's, which has fewer rules, and for the search's finalists.
_SHORTENING_WRITTEN, _SHORTENING_FOUND, _FINAL = 0.2, 0.12, 0.1
# The shares of the search: at most this for the numbers to advise always, and this to tune rules.
_ALWAYS, _LAST_TUNING = 0.55, 0.25
_NUMBER_WEIGHT = 4  # A number takes about as many games as so many other pieces of advice.
_FEWEST, _GAMES_A_NUMBER = 32, 8  # for the optimizer
# The games for each suggestion, before a model's rounds and after them, and their share before.
_SUGGESTED_FIRST, _SUGGESTED_LATER, _FIRST_SHARE = 8, 14, 0.3
_FEWEST_FOR_RULES = 96  # Fewer games do more for the suggestions.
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
        trials.batch = batch = min(trials.batch, max(2, total // 32))
        yield from trials.play([ALONE], batch)
        alone = self._review(ALONE)  # It plays no more, and the opponents may move up.
        if self._suggested:
            most = _SUGGESTED_FIRST * len(self._suggested)
            games = min(most, int(total * _FIRST_SHARE))
            yield from self._suggest(games - games % GAMES_A_SEED)  # Its next games begin a seed.
        if self.distilled and not strategy:
            copied = Playbook(idea="What the advisor of your replays did.", rules=self.distilled)
            yield from self._try(Round(author="your replays"), [copied])
        if writer:
            trials.batch = min(batch, max(2, total // (4 * writer.rounds)))
            trials.left -= (kept := 0 if strategy else int(total * _SHORTENING_WRITTEN))
            yield from self._write(writer, alone)
            trials.batch, trials.left = batch, trials.left + kept
        kept = int(total * (_SHORTENING_FOUND + _FINAL))
        if self._suggested and (games := trials.left - kept) >= 6 * batch:
            most = _SUGGESTED_LATER * len(self._suggested)
            yield from self._suggest(most if games >= most + _FEWEST_FOR_RULES else games)
        best, games = trials.leader(but=ALONE), trials.left - kept
        if not strategy and (best is None or games >= 6 * batch):
            forbids = yield from self._search(best, games)
        if (best := trials.leader(but=ALONE)) is None:
            why = self._rounds[-1].problems[0]
            raise SetupError(f"a strategy needs a playbook from the model, and it gave none: {why}")
        rules = that_held(trials, best) if strategy else (yield from shortened(trials, best))
        rules = [attrs.evolve(one, about=one.about or purpose(one, self.contract)) for one in rules]
        # No fact tells a live model the time limit, and it would wait until the match is drawn.
        notes = self._notes and f"{self._notes} {self._time_limit}".strip()
        self._save(stage="test", rules=[*rules, *forbids], notes=notes)

    @cached_property
    def _suggested(self) -> SuggestionSearch:
        """It is empty under a strategy, from which a suggestion would stray."""
        suggestions = () if self.writer and self.writer.strategy else self.contract.suggestions
        search = SuggestionSearch(suggestions, self.contract, self._views, self.seed)
        for problem in search.problems:
            log.warning("A suggestion of the contract is left out. %s", problem)
        return search

    @property
    def _time_limit(self) -> str:
        minutes = self.trials.minutes
        return f"A match lasts at most {minutes:g} minutes." if minutes else ""

    def _suggest(self, games: int) -> Rounds[None]:
        yield from search_rules(self.trials, self._suggested, (), games, self._show)
        if rules := self._suggested.best(0.0):
            best = Playbook(idea="The best mix of the contract's suggestions.", rules=rules)
            yield from self._try(Round(author="the search"), [best])

    def _write(self, writer: Writer, alone: str) -> Rounds[None]:
        trials = self.trials
        stored = [one for one in self.store.learning.rounds if one.author == writer.name]
        dry, failures, has_led = 0, 0, False
        alone, suggested = f"{self._time_limit}\n{alone}", self._suggested.findings()
        author = Author(self.contract, self._views, alone, writer.strategy, suggested)
        for number in range(writer.rounds):
            left = min(writer.rounds - number, trials.left // (3 * trials.batch))
            if left < 1:
                if not number:
                    log.warning("%s is not asked: too few --games are left to try it.", writer.name)
                return
            before = trials.leader(but=ALONE)
            asked = stored[number] if number < len(stored) else self._ask(writer, author, left)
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
            if leader and playbooks and trials.is_unbeaten(leader):
                log.info(
                    "%s is asked no more, since the best playbook wins every game.", writer.name
                )
                return
            if dry >= _PATIENCE[has_led] and not writer.strategy:
                log.info("%s has found nothing better in %d rounds.", writer.name, dry)
                return
            if left == 1 and playbooks:  # It was told that this round is the last.
                return

    def _ask(self, writer: Writer, author: Author, rounds_left: int) -> Round:
        trials, leader = self.trials, self.trials.leader(but=ALONE)
        last = [trial.playbook for trial in self._rounds[-1].trials] if self._rounds else []
        # Since the opponents last moved up, a loser may have only a game left to show.
        played = (one for one in last if len(trials.records(one)) >= trials.batch)
        shown = {one.key: one for one in [leader, *played] if one}
        reviews = [(trials.trial(one), self._review(one)) for one in shown.values()]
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

    def _search(self, best: Playbook | None, games: int) -> Rounds[list[Rule]]:
        """Look for rules to add to *best*, if that clearly helps. Returns forbids.

        It finds the numbers to advise always, then rules that add to that, and then moves their
        thresholds and numbers. The best after each step meet in a last race.
        """
        trials, contract, found = self.trials, self.contract, [best] if best else []
        base = best.rules if best and trials.beats_alone(best, 1.5) else ()
        middle, pieces = middle_advice(contract, self._views), pick_advice(contract, self._views)
        start = [Rule(advise=middle)] if middle and not base else []
        numbers = _NUMBER_WEIGHT * len(Numbers(start, contract, self._views).ranges())
        others = sum(not piece.keys() & middle.keys() for piece in pieces)
        if (share := int(games * min(_ALWAYS, numbers / (numbers + others or 1)))) >= _FEWEST:
            always = yield from self._tuned(start, share)
            found.append(Playbook(idea="The best numbers to advise always.", rules=always))
            yield from trials.play([ALONE, found[-1]], 2 * trials.batch)
            games -= share + 3 * trials.batch
            base = always if trials.beats_alone(found[-1], 0) else ()
        last = int(games * _LAST_TUNING) if games * _LAST_TUNING >= _FEWEST else 0
        advised = {key: one for rule in base if not rule.when for key, one in rule.advise.items()}
        search = Search(contract, self.games, advised, self.seed)
        yield from search_rules(trials, search, base, max(GAMES_A_SEED, games - last), self._show)
        ideas = {1.0: "The search's surest rules.", 0.3: "With its less sure rules too."}
        found += [Playbook(idea=idea, rules=[*base, *search.best(z)]) for z, idea in ideas.items()]
        if last:
            rules = yield from self._tuned(found[-2].rules, last)
            found.append(Playbook(idea="Its surest rules, with their numbers tuned.", rules=rules))
        finalists = [*{one.key: one for one in reversed(found)}.values()][::-1]
        yield from self._try(Round(author="the search"), finalists)
        return search.forbids([*contract.playbook, *(trials.leader(but=ALONE) or ALONE).rules])

    def _tuned(self, rules: Sequence[Rule], games: int) -> Rounds[Sequence[Rule]]:
        numbers = Numbers(rules, self.contract, self._views)
        if not (ranges := numbers.ranges()[: games // _GAMES_A_NUMBER]):
            return rules
        optimizer = Optimizer(ranges, games, self.seed)
        yield from search_numbers(self.trials, optimizer, numbers.with_values, games, self._show)
        return numbers.with_values(optimizer.best())

    @cached_property
    def _views(self) -> Sequence[Observation]:
        return [view for game in self.games for view in game]

    def _show(self, rules: Sequence[Rule]) -> None:
        self._save(rules=rules)

    def _save(self, **changes: object) -> None:
        stored, trials = self.store.learning, self.trials
        if len(self._rounds) < len(stored.rounds):
            return  # It is catching up with the run that it resumes.
        now = {
            "stage": "search",
            "rounds": [*self._rounds],
            "rules": (trials.leader(but=ALONE) or stored).rules,
            "notes": self._notes,
            **trials.progress(self.store.survey.study.games),
        }
        self.store.save(attrs.evolve(stored, **{**now, **changes}))
