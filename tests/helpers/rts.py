"""Small matches with units put where a test wants them."""

from pathlib import Path

from warcoach.games.rts import ORDER, UNITS, BotRunner, Match, load_bot, parse_map
from warcoach.games.rts.maps import Camp
from warcoach.games.rts.sim import condition, creeps, damage, orders
from warcoach.games.rts.tables import ARMY, WORKERS

EXAMPLES = Path(__file__).parents[2] / "examples" / "bots"
HOME = (-3072, -3072)
HOME_MINE = (-3840, -3072)
SPARE_MINE = (2560, -3072)
FIELD = {
    "size": [8192, 8192],
    "mirror": True,
    "starts": [list(HOME)],
    "mines": [{"at": list(HOME_MINE)}, {"at": list(SPARE_MINE)}],
    "forests": [[-4096, -4096, -2048, -3840]],
}


class Scene:
    """An open field with no creeps. `g` is player 0, at HOME, and `foe` is player 1."""

    def __init__(self, race="human", enemy="orc", rich=False, field=None, **options):
        self.match = Match(parse_map(FIELD | (field or {})), (race, enemy), **options)
        self.world = self.match.world
        self.g, self.foe = self.match.game(0), self.match.game(1)
        if rich:
            for side in self.world.players:
                side.gold = side.lumber = 10_000

    @property
    def hall(self):
        return self.g.my_buildings()[0]

    @property
    def mine(self):
        return self.g.nearest(self.g.gold_mines(), HOME)

    def put(self, code, x=0.0, y=0.0, player=0, level=1, skills=()):
        """Returns the engine's own record, which stays current."""
        side = self.world.sides[player]
        entity = orders.spawn(self.world, UNITS[code], side, float(x), float(y))
        if entity.kind.is_hero:
            entity.level, entity.skills = level, dict(skills)
            entity.xp = damage.XP_FOR_LEVEL[level - 1]
            condition.refresh(self.world, entity)
            entity.mana = entity.mana_max
            self.world.casters[entity] = None
        self.refresh()
        return entity

    def put_camp(self, codes, x=0.0, y=0.0):
        creeps.settle(self.world, Camp(x, y, 0), [UNITS[code] for code in codes])
        return list(self.world.sides[2].groups[1])[-len(codes) :]

    def wound(self, entity, hp):
        entity.hp, entity.snapshot = float(hp), None
        self.world.recovering[entity] = None
        self.refresh()

    def refresh(self):
        for view in self.match._views:
            view.forget()

    def seen(self, entity, player=0):
        return self.match.game(player).unit(entity.addrs[player])

    def run(self, seconds):
        for _ in range(round(seconds * 5)):
            self.match.step()

    def until(self, done, limit=300):
        """Run until *done()*, and return the seconds that took."""
        start = self.match.seconds
        while not done():
            assert self.match.seconds - start < limit, "it never happened"
            assert self.match.outcome is None
            self.match.step()
        return self.match.seconds - start

    def gain(self, key, seconds=60):
        before = self.g.resources()[key]
        self.run(seconds)
        return self.g.resources()[key] - before


def play(match, bots=("army_bot", "focus_bot"), each_tick=None):
    runners = [
        BotRunner(load_bot(EXAMPLES / f"{name}.py"), match.game(player), strict=True)
        for player, name in enumerate(bots)
    ]
    while match.outcome is None:
        for runner in runners:
            runner.tick()
        if each_tick:
            each_tick(match)
        match.step()
    return match


def workers_by_task(match, player):
    """The truth, which no bot is told: those inside mines count, and ghouls cutting lumber."""
    side = match.world.players[player]
    counts = dict.fromkeys(("gold", "lumber", "building", "idle", "other"), 0)
    for unit in (*side.groups[WORKERS], *side.groups[ARMY]):
        order = unit.order
        if order.id == ORDER["harvest"]:
            counts["gold" if order.target else "lumber"] += 1
        elif unit.kind.is_worker:
            building = order.id == ORDER["repair"] or order.code in UNITS
            counts["building" if building else "other" if order.id else "idle"] += 1
    return counts
