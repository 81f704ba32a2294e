"""`warcoach fork`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import attrs
import typer

from ...application.study.branch import ASKED, THEN, Change
from ...application.study.fork import KEEP, Fork, Forker, end_of, forkable
from ...domain.errors import SetupError, unknown_name
from ...domain.frozen import Json, JsonObject
from ...domain.llm.exchange import USER, Completion, Reply
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.replay.decisions import Decision
from ...domain.replay.recording import Recording
from ...domain.replay.records import EndRecord, to_json
from ...domain.study import formatting
from ...domain.study.forks import ForkEffect
from ...domain.text import clock, shorten
from ..llm import LocalLedger, is_model
from ..settings import Settings, option
from ..storage.replay_file import JsonlSink, read_replay
from ..wiring import stored_games
from ..workers.models import advisor_of
from ..workers.runners import Scale, open_runner
from .output import emit, note, say
from .progress import progress_bar
from .studies import show_table

MAX_SEEDS = 10_000
_PLAY_ON = ("off", "heuristic", "fake", "llm")


@attrs.frozen(kw_only=True)
class Forking:
    decision: int | None = option(None, "Which one. Without it, they are listed.", "Fork", "N")
    rank: bool = option(False, "Rank every decision by what it won or lost.", "Fork")
    ask: bool = option(False, "Put the answer of --llm in its place. Default: none.", "Fork")
    keep: bool = option(False, "Change nothing.", "Fork")
    then: str | None = option(
        None,
        "Who plays on: off, heuristic, fake, or llm for --llm. "
        "Default: the match's own advisor, or the rules if that was a model.",
        "Fork",
        "NAME",
    )
    seeds: int | None = option(None, "How many to play on. Default: 40, or 12 to rank.", "Fork")
    seed: int = option(1, "Picks those seeds.", "Fork")
    run_bots: bool = option(False, "Run the bot files that the replay names.", "Fork")

    def __attrs_post_init__(self) -> None:
        if self.seeds is not None and not 1 <= self.seeds <= MAX_SEEDS:
            raise SetupError(f"--seeds must be from 1 to {MAX_SEEDS:,}, not {self.seeds}.")
        if self.then not in (None, *_PLAY_ON):
            raise SetupError(f"--then: {unknown_name('name', self.then, _PLAY_ON)}")
        if self.rank and (self.decision is not None or self.keep):
            raise SetupError("--rank changes every decision, so leave out --decision and --keep.")

    def change(self, text: str | None) -> Change:
        if self.ask + self.keep + (text is not None) > 1:
            raise SetupError("give only one of --with, --ask and --keep.")
        if text is not None and self.decision is None:
            raise SetupError("--with needs --decision N.")
        if text is not None:
            return Change("replace", [Reply(completion=Completion(text), author=USER)])
        return KEEP if self.keep else Change("ask" if self.ask else "replace")

    def advisors(self, original: Recording, settings: Settings) -> dict[str, Settings]:
        own = original.options.llm
        has_playbook = original.contract is not None and original.contract.has_heuristic
        then = self.then or (
            "off"
            if own not in ("heuristic", "fake") or (own == "heuristic" and not has_playbook)
            else own
        )
        if not has_playbook and "heuristic" in (then, self.ask and settings.llm_name):
            raise SetupError("this match's contract has no playbook for the heuristic to play.")
        if (self.ask or then == "llm") and not (settings.llm or settings.base_url):
            raise SetupError("--ask and --then llm need --llm.")
        return {
            ASKED: settings if self.ask else attrs.evolve(settings, llm="off"),
            THEN: settings if then == "llm" else attrs.evolve(settings, llm=then),
        }


def fork(
    file: Annotated[Path, typer.Argument(help="A replay.")],
    forking: Forking,
    settings: Settings,
    scale: Scale,
    replacement: Annotated[
        str | None,
        typer.Option(
            "--with",
            help="Put this plan, or these actions, in its place.",
            metavar="JSON",
            rich_help_panel="Fork",
        ),
    ] = None,
) -> None:
    """Change one decision of a match, play on over many seeds, and see what it was worth.

    Example: warcoach fork match.jsonl --decision 7 --with '{"posture": "attack"}'
    """
    change, original = forking.change(replacement), read_replay(file)
    end, decisions = end_of(original), forkable(original)
    stored_games(settings)(original.setup.game)  # It refuses a game that is not trusted.
    numbers = _numbers(list(decisions), forking)
    advisors = forking.advisors(original, settings)
    uses_llm = forking.ask or forking.then == "llm"
    if numbers and not uses_llm and is_model(settings.llm_name):
        note("--llm is not used. Add --ask for its answer at the decision.", "yellow")
    labels = {name: advisor_of(own).label for name, own in advisors.items()}
    seeds = forking.seeds or (12 if forking.rank else 40)
    matches = 1 + len(numbers) * (1 + 2 * seeds)
    with (
        open_runner(advisors, scale, LocalLedger(settings.budget), matches) as runner,
        progress_bar("matches", matches) as on_match,
    ):
        timeout = settings.timeout_or(HEADLESS_TIMEOUT) if uses_llm else None
        forker = Forker(original, runner, labels, timeout, forking.run_bots, on_match)
        forks = forker.forks(numbers, change)
        if forking.rank:
            forks = [one for one in forks if one.now.choice != one.was.choice]
        elif forks and forks[0].problem and (forking.ask or replacement is not None):
            raise SetupError(f"the replacement cannot be used: {forks[0].problem}")
        weighed = list(zip(forks, forker.weigh(forks, seeds, forking.seed), strict=True))
    if any(effect.seeds < seeds for _, effect in weighed):
        note(
            "Where every seed gives the same game, it counts once. "
            "A match needs a reseed() method to play on with other luck.",
            "yellow",
        )
    if forking.rank:
        other = labels[ASKED] if forking.ask else "none"
        _show_ranking(weighed, len(numbers), other, labels[THEN], settings)
    elif forks:
        _show_fork(*weighed[0], original, labels[THEN], settings)
    else:
        _show_decisions(list(decisions.values()), end, settings)


def _numbers(known: Sequence[int], forking: Forking) -> Sequence[int]:
    if not known and (forking.rank or forking.decision is not None):
        raise SetupError("this match has no decision to fork: nothing advised it.")
    if forking.decision is None:
        return known if forking.rank else []
    if forking.decision not in known:
        raise SetupError(
            f"there is no decision {forking.decision} to change. They run from {known[0]} to "
            f"{known[-1]}; leave out --decision for the list."
        )
    return [forking.decision]


def _shown(choice: Json, most: int = 400) -> str:
    return "none" if choice is None else shorten(json.dumps(choice, ensure_ascii=False), most)


def _show_decisions(decisions: Sequence[Decision], end: EndRecord, settings: Settings) -> None:
    if settings.json:
        listed = [
            {"decision": d.number, "game_seconds": d.asked_at, "choice": d.choice}
            for d in decisions
        ]
        emit({"reproduced": True, "state_hash": end.state_hash, "decisions": listed})
        return
    for decision in decisions:
        say(f"{decision.number:4} {clock(decision.asked_at):>6}  {_shown(decision.choice, 200)}")
    say(f"With no change, the match repeats exactly: a {end.result}.", "green")
    say("Add --decision N to change one, or --rank to weigh them all.")


def _facts(one: Fork, effect: ForkEffect) -> JsonObject:
    return {
        "decision": one.was.number,
        "game_seconds": one.was.asked_at,
        "was": one.was.choice,
        "now": one.now.choice,
        **attrs.asdict(effect),
    }


def _show_fork(
    one: Fork, effect: ForkEffect, original: Recording, then: str, settings: Settings
) -> None:
    branch, number, end = one.same_dice, one.was.number, end_of(original)
    with JsonlSink.in_folder(settings.out_folder, f"{original.setup.game}-fork{number}") as sink:
        for record in branch.replay:
            sink.write(to_json(record))
    identical = branch.state_hash == end.state_hash
    if settings.json:
        same_dice = {"result": branch.outcome.result, "state_hash": branch.state_hash}
        extra = {
            "identical": identical,
            "corrections": [str(correction) for correction in one.now.corrections],
            "vetoes": one.vetoes,
            "then": then,
        }
        emit({**_facts(one, effect), **same_dice, **extra, "replay": str(sink.path)})
        return
    say(f"Decision {number}, at {clock(one.was.asked_at)}", "bold")
    say(f"  was: {_shown(one.was.choice)}\n  now: {_shown(one.now.choice)}")
    for correction in one.now.corrections:
        say(f"  corrected: {correction}", "yellow")
    for veto in one.vetoes:
        say(f"  vetoed: {veto}", "yellow")
    say(
        f"Winning chance: {effect.kept:.0%} as played, {effect.changed:.0%} changed: "
        f"{formatting.points(effect.difference)} points "
        f"(95% interval {formatting.span(effect.interval)}) "
        f"over {formatting.counted(effect.seeds, 'seed')}.",
        "bold",
    )
    say(f"Final lead: {formatting.points(effect.lead_difference)} points. Played on by {then}.")
    outcome = "the match repeats exactly" if identical else f"a {branch.outcome.result}"
    say(f"With the match's own dice: {outcome} (it was a {end.result}). Replay: {sink.path}")


def _show_ranking(
    weighed: list[tuple[Fork, ForkEffect]],
    decisions: int,
    other: str,
    then: str,
    settings: Settings,
) -> None:
    """A decision won what its replacement would have lost."""
    weighed.sort(key=lambda pair: (pair[1].difference, pair[1].lead_difference))
    if settings.json:
        ranking = [
            {**_facts(one, effect), "won": 0.0 - effect.difference} for one, effect in weighed
        ]
        emit({"ranking": ranking, "unchanged": decisions - len(weighed), "then": then})
        return
    say(f"Points of winning chance that each decision won, against {other} in its place.", "bold")
    rows = [
        [
            f"{one.was.number} at {clock(one.was.asked_at)}",
            _shown(one.was.choice, 100),
            formatting.points(-effect.difference),
            formatting.span((-effect.interval[1], -effect.interval[0])),
            formatting.points(-effect.lead_difference),
        ]
        for one, effect in weighed
    ]
    show_table([["Decision", "Choice", "Won", "Interval", "Lead"], *rows] if rows else [], labels=2)
    say(f"\nPlayed on by {then}. Left out, as the same either way: {decisions - len(weighed)}.")
    say("The ends of a ranking owe much to luck. Confirm one with --decision N --seed 2.")
