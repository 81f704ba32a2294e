"""One RTS match behind the `CoachedMatch` port. The served player is always player 0."""

from collections import deque
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from ....application.advisor import Advisor
from ....domain.advisor.contract import Contract
from ....domain.advisor.plan import Plan
from ....domain.errors import SetupError
from ....domain.frozen import Json
from ....domain.game import TICK_LIMIT_SECONDS, Board, Outcome, Scene, Setup, Step
from ....domain.llm.options import ModelOptions
from ....domain.observation import Observation
from ....games.rts import Desk, Event, Game, Match
from ...processes.inside import wind_up
from ..warcraft.bot import STYLES, ReferenceBot
from ..warcraft.observation import EVENT_KINDS, Observer
from .bot_file import BotFile
from .bot_scope import BotHost, Script
from .levels import LEVELS, HandicappedBot
from .players import QUIET, Player, Recorded, Rules
from .render import Painter
from .review import RtsReviewer
from .setups import BOT_OPTIONS, DEFAULT_MINUTES, map_of, options_of, style_of, unchanged_bot
from .timeline import Highlights

NEWS_TICKS = 20
MOST_UNREAD_EVENTS = 10_000
NOTHING = Step()


class ObservedGame(Game):
    """Events come from one cursor. This gives them to the observer too, bot or no bot."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.observer = Observer(self)
        self.coach_purchases: list[str] = []  # The coach enters each code that it orders.
        self._wanted: Collection[str] | None = None  # everything, until a bot says what it wants
        self._unread: deque[Event] = deque(maxlen=MOST_UNREAD_EVENTS)

    def listen(self, kinds: Collection[str]) -> None:
        self._wanted = frozenset(kinds)
        self._unread.extend([event for event in self.events() if event.kind in kinds])
        super().listen(EVENT_KINDS | self._wanted)

    def events(self) -> list[Event]:
        unread = self._unread
        if not unread:
            return []
        events = list(unread)
        unread.clear()
        return events

    def catch_up(self) -> None:
        observer = self.observer
        if events := self._know.drain_events():
            wanted, unread = self._wanted, self._unread
            for event in events:
                kind = event.kind
                if kind in EVENT_KINDS:
                    observer.note(event)
                if wanted is None or kind in wanted:
                    unread.append(event)
        observer.tick()


class RtsMatch:
    """With bot files and no *inputs*, it takes over the process: see `RtsGame.start`."""

    def __init__(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> None:
        options = options_of(setup)
        self._match = match = Match(
            map_of(setup),
            (options.race, options.enemy_race),
            setup.seed,
            swap=setup.side == 1,
            minutes=setup.minutes or DEFAULT_MINUTES,
            full_sight=(options.full_sight, False),
        )
        self._reviewer: RtsReviewer | None = None
        self._painter = Painter(match)
        self._game = ObservedGame(match.desk(0))
        self._setup, self._bots = setup, dict[str, BotFile]()
        self._players = [self._player(player, setup, inputs) for player in (0, 1)]
        self._timeline = Highlights(self._game, match.game(1))
        self._game.catch_up()

    def _player(self, player: int, setup: Setup, inputs: Mapping[int, Json] | None) -> Player:
        name, desk = BOT_OPTIONS[player], self._match.desk(player)
        game = self._match.game(1) if player else self._game
        if name in setup.files and inputs is not None:
            if not all(isinstance(turns, dict) for turns in inputs.values()):
                raise SetupError("the recorded commands are damaged")
            game.listen(())
            return Recorded(desk, {tick: turns.get(name) for tick, turns in inputs.items()})
        if name in setup.files:
            label = "the enemy's bot" if player else "your bot"
            constants = {} if player else options_of(setup).constant or {}
            script = Script(unchanged_bot(setup.files[name]), label, setup.luck(player), constants)
            self._bots[name] = BotFile(self._host, script, game, desk)
            return self._bots[name]
        if player == 0:
            return Rules(ReferenceBot(vetoes=options_of(setup).vetoes), game)
        style = style_of(setup)
        if handicap := LEVELS.get(str(setup.opponent)):
            return Rules(HandicappedBot(STYLES[style], handicap), game)
        return Player() if style == "idle" else Rules(ReferenceBot(STYLES[style]), game)

    @cached_property
    def _host(self) -> BotHost:
        return BotHost(options_of(self._setup).tick_limit or TICK_LIMIT_SECONDS)

    @property
    def game_seconds(self) -> float:
        return self._match.seconds

    @property
    def contract(self) -> Contract | None:
        return self.coach_options.contract if self.coach_options else None

    @cached_property
    def coach_options(self) -> ModelOptions | None:
        return self._players[0].coach_options()

    def attach(self, advisor: Advisor) -> None:
        self._players[0].attach(advisor)

    @property
    def outcome(self) -> Outcome | None:
        if (ended := self._match.outcome) is None:
            return None
        result, ended_by = cast("Any", (ended.result(0), ended.ended_by))
        return Outcome(result, ended_by, self._match.margin(0))

    def step(self, plan: Plan | None) -> Step:
        match = self._match
        if match.outcome is not None:
            return NOTHING
        tick = match.tick
        # Neither sees the other's orders. Taking turns to go first halves the swaps of `BotScope`.
        if tick % 2 and len(self._bots) == 2:
            theirs, ours = self._players[1].play(tick, None), self._players[0].play(tick, plan)
        else:
            ours, theirs = self._players[0].play(tick, plan), self._players[1].play(tick, None)
        match.step()
        self._game.catch_up()
        # On a tick when the bots read too, so that all share one snapshot.
        events = self._timeline.news() if (tick + 1) % NEWS_TICKS == 5 else ()
        if ours is QUIET and theirs is QUIET and not events and match.outcome is None:
            return NOTHING
        turns = [ours, theirs]
        if match.outcome is not None:
            turns += [one.end(match.outcome.result(at)) for at, one in enumerate(self._players)]
        notices = [text for turn in turns for text in turn.notices]
        errors = [text for turn in turns for text in turn.errors]
        record = ours.record
        if len(turns) > 2 and (parting := turns[2].record):
            verdicts = [*(record or {}).get("verdicts", ()), *parting.get("verdicts", ())]
            record = {**parting, **(record or {}), **({"verdicts": verdicts} if verdicts else {})}
        if record and "bot" in self._bots and (self._game.coach_purchases or "verdicts" in record):
            record, self._game.coach_purchases = {**record, "coach": self._game.coach_purchases}, []
        if record and self._reviewer:
            self._reviewer.records.append(record)
        records = zip(BOT_OPTIONS, (record, theirs.record), strict=True)
        inputs = {name: record for name, record in records if record} or None
        return Step(ours.verdicts, events, inputs, notices, errors)

    def observe(self) -> Observation:
        added = self._players[0].facts(self._match.tick)
        return self._game.observer.observe().with_facts(added)

    def state_hash(self) -> str:
        return self._match.state_hash()

    def reseed(self, seed: int) -> None:
        self._match.reseed(seed)
        for name, bot in self._bots.items():
            bot.scope.reseed(f"{seed}/{name}")

    def board(self) -> Board:
        return self._painter.board()

    def scene(self) -> Scene:
        return self._painter.scene()

    def reviewer(self) -> RtsReviewer:
        style = style_of(self._setup)
        drawn = {"style": style} if style != self._setup.opponent else {}
        self._reviewer = RtsReviewer(self._match, conditions=drawn)
        return self._reviewer

    def import_path(self, role: str) -> list[str]:
        return [str(Path(folder).absolute()) for folder in self._bots[role].scope.modules.path]

    def close(self) -> None:
        if self._bots:
            with next(iter(self._bots.values())).scope:
                wind_up()
