"""Gathers gold and lumber, trains workers and stays ahead of the food cap, as any race.

warcoach play --bot examples/bots/economy_bot.py --race undead
"""

from openwar3 import Bot, run

# By the hall that a race starts with: its worker, who cuts its lumber, and what feeds it.
RACES = {
    "htow": ("hpea", "hpea", "hhou"),
    "ogre": ("opeo", "opeo", "otrb"),
    "unpl": ("uaco", "ugho", "uzig"),
    "etol": ("ewsp", "ewsp", "emow"),
}
MINERS, CUTTERS, GHOUL_CUTTERS = 5, 5, 3


class EconomyBot(Bot):
    name = "economy"

    def on_start(self, g):
        self.home = g.my_buildings(RACES)[0]
        self.worker, self.lumberjack, self.farm = RACES[self.home.type]
        # A worker inside a mine is missing from every read, so keep a ledger.
        self.miners, self.cutters = set(), set()

    def on_event(self, g, ev):
        if ev.kind == "unit.died" and ev.owner == g.me():
            self.miners.discard(ev.handle)
            self.cutters.discard(ev.handle)

    def on_tick(self, g):
        self.employ(g)
        stock = g.resources()
        if stock["food_cap"] < min(100, stock["food_used"] + 5) and not self.rising(g, self.farm):
            self.build(g, self.farm)
        hall = g.unit(self.home.handle)
        if hall and not g.queue(hall) and self.short_of_workers(g):
            g.train(hall, self.worker)

    def short_of_workers(self, g):
        if self.worker == "uaco":  # acolytes never vanish, and one spare is enough to build
            return len(g.my_workers()) <= MINERS
        everyone = self.miners | self.cutters | {worker.handle for worker in g.my_workers()}
        return len(everyone) < MINERS + CUTTERS

    def employ(self, g):
        idle = g.idle_workers()
        if self.lumberjack == "ugho" and len(self.cutters) < GHOUL_CUTTERS:
            idle += [u for u in g.units("me", [self.lumberjack]) if not u.has_task]
        for unit in idle:
            mine = g.nearest(g.gold_mines(), self.home)
            has_room = len(self.miners - {unit.handle}) < MINERS
            if unit.type == self.worker and has_room and g.gather(unit, mine):
                self.miners.add(unit.handle)
                self.cutters.discard(unit.handle)
            elif unit.type == self.lumberjack:
                trees = g.trees(self.home.x, self.home.y, limit=8)
                if trees and g.gather(unit, trees[len(self.cutters) % len(trees)]):
                    self.cutters.add(unit.handle)

    def rising(self, g, code):
        return any(b.type == code and work.kind == "construction" for b, work in g.all_production())

    def build(self, g, code):
        free = [w for w in g.my_workers() if not g.is_constructing(w)]
        builder = min(free, key=lambda w: w.handle in self.miners, default=None)
        if builder and g.build_near(builder, code, self.home.x, self.home.y):
            if g.is_constructing(builder):
                self.miners.discard(builder.handle)
                self.cutters.discard(builder.handle)
            return True
        return False


if __name__ == "__main__":
    run(EconomyBot)
