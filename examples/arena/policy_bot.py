"""A model gives the orders itself. The policy lists what is legal, and repairs or falls back.

warcoach arena match examples/arena/policy_bot.py idle --lockstep --llm chat --base-url URL

It needs --lockstep, since each turn waits for the model. It plays Human and Orc.
"""

from collections import Counter

from openwar3 import Bot, unit_table

from warcoach import ActionKind, Manual, Observation, Offer, Policy, Rulebook, Turn
from warcoach.adapters.arena.environment import bot_settings, bot_strategy
from warcoach.adapters.wiring import open_llm

TURN_SECONDS = 5
# By starting hall: what can be trained, and what can be built.
RACES = {
    "htow": (["hpea", "hfoo", "Hpal"], ["hhou", "hbar", "halt"]),
    "ogre": (["opeo", "ogru", "Obla"], ["otrb", "obar", "oalt"]),
}
MANUAL = Manual(
    name="arena-orders",
    instructions=(
        "You command a base in a strategy game. Keep workers gathering, build before food runs "
        "out, train an army and destroy the enemy's buildings."
    ),
    max_actions=3,
    actions={
        "gather": ActionKind(params=["resource"], about="send the idle workers"),
        "train": ActionKind(params=["unit"], about="train one unit"),
        "build": ActionKind(params=["building"], about="build near the hall"),
        "march": ActionKind(params=["to"], about="send the army, fighting on the way"),
        "wait": ActionKind(about="save up"),
    },
)


def name_of(code):
    return unit_table()[code]["name"].lower()


class OrdersTurn(Turn):
    """With no usable reply the first offer is played, so the most useful ones come first."""

    def legal_actions(self):
        options = self.observation.options
        offers = [
            Offer(kind, {MANUAL.actions[kind].params[0]: options[kind]})
            for kind in ("gather", "train", "build", "march")
            if options.get(kind)
        ]
        return [*offers, Offer("wait")]


class PolicyBot(Bot):
    name = "policy"

    def on_start(self, g):
        self.home = g.my_buildings(RACES)[0]
        self.trainable, self.buildable = RACES[self.home.type]
        self.codes = {name_of(code): code for code in (*self.trainable, *self.buildable)}
        starts = sorted(g.map().starts, key=lambda start: g.dist(start, self.home))
        self.places = dict(zip(("home", "enemy base"), starts, strict=True))
        self.next_turn = 0
        self.refused = []
        settings = bot_settings()
        # The heuristic only knows how to coach.
        llm = None if settings.llm_name == "heuristic" else open_llm(settings)
        if llm is None:
            print("warning: no model is named with --llm, so the first legal action is played.")
        rulebook = Rulebook(MANUAL, OrdersTurn)
        self.policy = Policy(llm, rulebook, bot_strategy(), timeout=settings.timeout_or())

    def on_tick(self, g):
        if g.clock() >= self.next_turn:
            self.next_turn = g.clock() + TURN_SECONDS
            decision = self.policy.decide(self.observe(g))
            print(f"{g.clock():.0f} s, {decision.source}:", *decision.actions)
            self.refused = [str(each) for each in decision.actions if not self.carry_out(g, each)]

    def on_end(self, g, reason):
        print(self.policy.status().to_dict())

    def observe(self, g):
        stock = g.resources()
        affordable = [code for code in self.buildable if g.can_afford(code) and g.my_workers()]
        return Observation(
            facts={
                "second": round(g.clock()),
                "stock": {key: stock[key] for key in ("gold", "lumber", "food_used", "food_cap")},
                "ours": Counter(name_of(unit.type) for unit in g.units("me")),
                "idle_workers": len(g.idle_workers()),
                "enemies_in_sight": Counter(name_of(unit.type) for unit in g.enemies()),
                "refused_last_turn": self.refused,
            },
            options={
                "gather": ["gold", "lumber"] if g.idle_workers() else [],
                "train": [name_of(code) for code in self.trainable if self.maker(g, code)],
                "build": [name_of(code) for code in affordable],
                "march": ["enemy base", "home"] if g.my_army() else [],
            },
        )

    def maker(self, g, code):
        return next((b for b in g.my_buildings() if g.can_do(b, code) == 0), None)

    def carry_out(self, g, action):
        """False if an earlier action of the turn has used up what this one needs."""
        home, choice = self.home, next(iter(action.params.values()), None)
        match action.kind:
            case "gather":
                sources = g.gold_mines() if choice == "gold" else g.trees(home.x, home.y)
                return any(g.gather(g.idle_workers(), g.nearest(sources, home)))
            case "train":
                return g.train(self.maker(g, self.codes[choice]), self.codes[choice])
            case "build":
                free = [worker for worker in g.my_workers() if not g.is_constructing(worker)]
                return free and g.build_near(free[0], self.codes[choice], home.x, home.y)
            case "march":
                return any(g.attack_move(g.my_army(), *self.places[choice]))
        return True
