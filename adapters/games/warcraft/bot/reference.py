"""The bot itself: it runs its layers in turn, each at its own pace."""

from collections.abc import Mapping

from .....domain.advisor.plan import Verdict
from .....domain.frozen import Json
from .....games.rts import UNITS, Bot, Event, Game
from ..unit_types import NAME
from .advice import Biases, PlanJudge
from .army import Army
from .base import MINE_PLACES, Base
from .battle import Alarm, Battle
from .construction import Construction
from .economy import Economy
from .intel import Intel, Scouting
from .planning import Planner, Purchasing, is_soldier
from .reflexes import Reflexes
from .roster import Roster
from .strategy import Posture, Strategy
from .styles import SKILLS, STYLES, Style

# One beat is a game second. The army thinks on each while anything hostile is in sight.
BASE_BEATS = 2
MEMORY_BEATS = 4


class ReferenceBot(Bot):
    """Plays any race in a *style*. Give it a plan with `on_advice`, and None to withdraw it."""

    name = "reference"
    coach_contract = "warcraft-reference"
    event_kinds = frozenset({"unit.died", "production.done"})

    def __init__(self, style: Style = STYLES["rules"], *, vetoes: bool = True) -> None:
        self._style, self._vetoes = style, vetoes
        self._plan: Mapping[str, Json] | None = None
        self._biases = Biases()
        self._adopted: dict[str, bool] = {}
        self._verdicts: list[Verdict] = []
        self._made_for_plan: list[str] = []
        self._beat = -1
        self._started = False
        self.roster = Roster()

    @property
    def posture(self) -> Posture:
        return self._strategy.posture

    def on_advice(self, g: Game, plan: Mapping[str, Json] | None) -> None:
        self._plan, self._biases, self._adopted, self._made_for_plan = plan, Biases(), {}, []

    def coach_facts(self, g: Game) -> Mapping[str, Json]:
        """What it is doing and waiting for, so that an advisor can leave well alone."""
        if not self._started:
            return {}
        strategy, saving_for = self._strategy, self._purchasing.saving_for
        return {
            "doing": strategy.posture.value,
            "waiting_for": strategy.waiting_for() or "nothing",
            "saving_for": NAME.get(saving_for, saving_for) if saving_for else "nothing",
        }

    def take_verdicts(self) -> list[Verdict]:
        """Each field's first verdict under the plan in force, and then each change of mind."""
        verdicts, self._verdicts = self._verdicts, []
        return verdicts

    def on_start(self, g: Game) -> None:
        self._started = True
        self._base = base = Base(g)
        style, roster = self._style.for_race(base.race.code), self.roster
        self._intel = intel = Intel(g, base)
        self._army = army = Army(g, base, roster)
        self._economy = economy = Economy(g, base, roster)
        self._construction = construction = Construction(g, base, intel, economy, roster)
        self._planner = planner = Planner(style, base, economy, construction)
        self._purchasing = Purchasing(g, base, construction)
        self._battle = battle = Battle(g, base, intel, army)
        self._strategy = strategy = Strategy(style, base, intel, army, battle)
        self._alarm = Alarm(g, base, intel, army)
        self._scouting = Scouting(g, base, intel, economy, roster)
        self._reflexes = Reflexes(g, base, army, roster)
        self._judge = PlanJudge(base, intel, army, economy, planner, battle, strategy, self._vetoes)

    def on_event(self, g: Game, ev: Event) -> None:
        if ev.owner != g.me() or ev.handle is None:
            return
        if ev.kind == "unit.died":
            self.roster.release(ev.handle)
            for layer in (self._economy, self._construction, self._army):
                layer.forget(ev.handle)
        elif ev.kind == "production.done":
            self._base.note_finished(ev.done_code)

    def on_tick(self, g: Game) -> None:
        beat = int(g.clock() or 0)
        if beat == self._beat:
            return
        self._beat = beat
        runs_base = beat % BASE_BEATS == 1
        self._intel.look()
        if not (runs_base or self._intel.fighters or self._reflexes.engaged):
            return
        self._reflexes.give_back()
        self._army.muster()
        if beat % MEMORY_BEATS == 1:
            self._intel.review(self._army.everyone)
            self._strategy.next_mine = next(iter(self._intel.free_mines()), None)
        self._battle.assess(attacking=self.posture is Posture.ATTACK)
        if runs_base:
            self._base.survey()
            self._construction.supervise()
        self._consider_plan()
        if runs_base:
            self._run_base(g)
        self._run_army()

    def _consider_plan(self) -> None:
        if self._plan is None:
            return
        self._biases, verdicts = self._judge.of(self._plan)
        for verdict in verdicts:
            if self._adopted.get(verdict.field) != verdict.adopted:
                self._adopted[verdict.field] = verdict.adopted
                self._verdicts.append(verdict)

    def _run_base(self, g: Game) -> None:
        base, biases, strategy = self._base, self._biases, self._strategy
        army, purchasing = self._army.everyone, self._purchasing
        for hero in army:
            if hero.is_hero:
                purchasing.heroes[hero.type] = hero.level
            if hero.skill_points:
                any(g.learn(hero, skill) for skill in SKILLS[hero.type])
        miners = MINE_PLACES * len(base.mines) if biases.miners is None else biases.miners
        ghouls = self._planner.lumberjacks if biases.lumberjacks is None else biases.lumberjacks
        self._economy.assign(miners, 0 if self._battle.raided else ghouls, army)
        wishes = self._planner.wishes(
            army,
            list(purchasing.heroes),
            advised=self._advised_codes(),
            avoided=biases.avoid,
            calm=not self._battle.raided,
        )
        expanding = strategy.posture is Posture.EXPAND and strategy.next_mine is not None
        bought = purchasing.spend(wishes, strategy.open_mine, expanding=expanding)
        if self._plan is not None:
            self._made_for_plan += bought

    def _advised_codes(self) -> list[str]:
        """Soldiers are trained for as long as a plan stands; anything else is made once."""
        base, codes = self._base, list(self._biases.priority)
        if self._biases.posture is Posture.EXPAND and not base.mines_coming:
            codes.insert(0, base.expansion_code)
        if not codes:
            return codes
        alive = [unit.type for unit in self._army.everyone if UNITS[unit.type].is_hero]
        done = (*self._made_for_plan, *alive)
        return [code for code in codes if is_soldier(code) or code not in done]

    def _run_army(self) -> None:
        strategy, biases = self._strategy, self._biases
        expansion = self._base.expansion_code
        expands = expansion in biases.priority or (
            self._planner.wants_expansion and expansion not in biases.avoid
        )
        posture = biases.posture or strategy.choose(expands)
        self._scouting.think()
        fleeing = posture is Posture.RECOVER or self._battle.breaking_off
        self._reflexes.react(self._intel.in_sight, fleeing=fleeing)
        self._alarm.think(overrun=self._battle.overrun)
        strategy.carry_out(posture)
