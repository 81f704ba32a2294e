"""Each field does what it says, by the engine's own state, and is "followed" only then."""

from collections import Counter

import pytest

from warcoach import Coached, Observer, Setup, apply_keep, load_contract
from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.games.warcraft.strength import strength
from warcoach.domain.advisor.plan import Plan
from warcoach.games.rts import RACES, Bot, BotRunner
from warcoach.tests.helpers.real_sdk import Sdk
from warcoach.tests.helpers.rts import HOME, SPARE_MINE, Scene, workers_by_task

ENEMY_HOME = (3072, 3072)


class Worker(Bot):
    """Mines with whoever is idle, and trains `soldier` in every barracks that is."""

    soldier = None

    def on_tick(self, g):
        if g.clock() % 1 == 0:
            if idle := g.idle_workers():
                g.gather(idle, g.nearest(g.gold_mines(), HOME))
            for barracks in g.my_buildings(["hbar"]) if self.soldier else ():
                if not g.queue(barracks):
                    g.train(barracks, self.soldier)


class Coach:
    """A coached `Worker` in a scene. The test gives the plans, and reads the latest verdicts."""

    def __init__(self, race="human", soldier=None, **options):
        self.scene, self.verdicts = Scene(race, **options), {}
        self.us = self.scene.world.players[0]
        self.bot = type("Bot", (Coached, Worker), {"soldier": soldier})()
        self.bot.use_advisor(self)
        self._runner = BotRunner(self.bot, self.scene.g, strict=True)
        self.run(2)

    def judge(self, verdict):
        self.verdicts[verdict.field] = str(verdict)

    def advise(self, **plan):
        self.verdicts.clear()
        self.bot.on_advice(self.scene.g, Plan(plan))

    def run(self, seconds, until=lambda: False):
        for _ in range(5 * seconds):
            self._runner.tick()
            self.scene.match.step()
            if until():
                return

    def until_followed(self, field, seconds):
        self.run(seconds, lambda: self.verdicts.get(field) == "followed")
        assert self.verdicts[field] == "followed"

    def put(self, code, count, x, y, player=0):
        return [self.scene.put(code, x + 50 * n, y, player=player) for n in range(count)]

    def owned(self):
        return Counter(u.kind.code for group in self.us.groups for u in group if u.finished)

    def farthest(self, units, place):
        return max(self.scene.g.dist(unit, place) for unit in units)


@pytest.mark.parametrize(
    ("race", "counts", "on_the_way"),
    [
        ("human", {"hmpr": 2, "Hmkg": 1, "Hpal": 1, "hgtw": 1, "hpea": 7}, "hkee"),
        ("orc", {"ohun": 4, "ogru": 2, "obar": 2, "Rora": 2}, "ostr"),
        ("undead", {"ucry": 3, "uzg1": 1, "Ulic": 1, "uaco": 5}, "ugrv"),
        ("nightelf", {"esen": 3, "Ekee": 1, "etrp": 1, "ewsp": 8}, "edob"),
    ],
)
def test_keep_builds_what_it_needs_and_is_followed_once_all_is_there(race, counts, on_the_way):
    coach = Coach(race, rich=True)
    coach.advise(keep=counts)
    coach.until_followed("keep", 420)
    coach.run(10)
    owned = coach.owned() + Counter(coach.us.research)
    assert {code: owned[code] for code in counts} == counts and owned[on_the_way] == 1
    assert not any(building.jobs for building in coach.us.groups[2])


def test_keep_works_by_the_real_sdks_definitions():
    scene = Scene("nightelf", rich=True)
    g = Sdk(scene.g)
    observer = Observer(g)
    for _ in range(75):
        observer.tick()
        verdict = apply_keep(g, observer, {"earc": 3})
        scene.run(2)
    assert str(verdict) == "followed" and len(scene.g.my_units(["earc"])) == 3


def test_keep_stops_the_bot_at_the_count_and_replaces_losses():
    coach = Coach(soldier="hfoo", rich=True)
    for code, x in (("hbar", -2200), ("halt", -1500), ("hhou", -1000)):
        coach.put(code, 1, x, -2400)
    coach.advise(keep={"hfoo": 2, "Hmkg": 1})
    coach.run(80)
    first = list(coach.us.groups[1])
    assert len(first) == 3 and any(unit.skills for unit in first)
    coach.scene.world.doomed += first
    coach.run(6)
    assert coach.verdicts["keep"].startswith("under way")
    coach.until_followed("keep", 60)
    assert (coach.owned()["hfoo"], coach.owned()["Hmkg"], len(coach.us.heroes)) == (2, 1, 1)


def test_keep_cannot_starve_the_bot_of_food_or_go_round_a_zero():
    coach = Coach(rich=True)
    coach.put("hbar", 1, -2200, -2400)
    coach.advise(keep={"hhou": 0, "hbla": 0, "hrif": 1, "hfoo": 5, "ogru": 3})
    coach.run(150)
    assert (coach.owned()["hfoo"], coach.owned()["hbla"]) == (5, 0)
    assert "blacksmith, which is not to be made" in coach.verdicts["keep"]


def test_a_priority_gets_its_lumber_and_gold_from_a_bot_that_spends_all():
    coach = Coach(soldier="hfoo")
    coach.put("hbar", 1, -2200, -2400)
    coach.put("hhou", 4, -1500, -2400)
    coach.us.gold = coach.us.lumber = 0
    coach.advise(priority=["hbla"])
    coach.run(4)
    assert coach.verdicts["priority"] == "under way: waits for wood for blacksmith"
    coach.until_followed("priority", 140)
    assert coach.scene.g.my_buildings(["hbla"])


def test_a_code_that_is_asked_for_again_and_again_starves_no_other():
    coach = Coach()
    coach.put("hbar", 1, -2200, -2400)
    coach.us.gold = 135
    for _ in range(6):
        coach.advise(priority=["hfoo", "halt"])
        coach.run(10)
    assert coach.scene.g.my_buildings(["halt"])


def test_an_avoided_soldier_is_replaced_by_another():
    coach = Coach(soldier="hfoo", rich=True)
    coach.put("hbar", 1, -2200, -2400)
    coach.put("hhou", 6, -1500, -2400)
    coach.advise(avoid=["hfoo"])
    coach.run(10)
    assert coach.verdicts["avoid"].startswith("under way")
    coach.until_followed("avoid", 120)
    footmen = coach.owned()["hfoo"]
    coach.run(60)
    assert (coach.owned()["hfoo"], coach.owned()["hrif"]) == (footmen, 2)


def test_a_playbook_can_avoid_what_is_not_yet_on_offer(tmp_path):
    path = tmp_path / "mine.toml"
    rule = '[[playbook]]\nadvise = { avoid = ["otau", "hkni"] }\n'
    path.write_text(f'extends = "warcraft"\n{rule}', encoding="utf-8")
    assert load_contract(path).advised(Observer(Scene().g).observe()) == {"avoid": ["hkni"]}


def test_wisps_come_out_of_their_mine_to_chop():
    coach = Coach("nightelf")
    coach.run(10)
    coach.advise(workers={"gold": 2, "lumber": 3})
    coach.until_followed("workers", 20)
    tasks = workers_by_task(coach.scene.match, 0)
    assert (tasks["gold"], tasks["lumber"]) == (2, 3)


@pytest.mark.parametrize("posture", ["defend", "hold", "creep"])
def test_nobody_chases_a_fleeing_enemy_across_the_map(posture):
    coach = Coach()
    ours = coach.put("hfoo", 8, -2700, -2700)
    coach.put("ogru", 2, -2200, -2300, player=1)
    coach.advise(posture=posture)
    coach.run(3)
    coach.scene.foe.move(coach.scene.foe.my_army(), *ENEMY_HOME)
    coach.run(25, until=lambda: coach.farthest(ours, ENEMY_HOME) < 4000)
    assert coach.farthest(ours, ENEMY_HOME) > 4000


def test_defend_covers_an_expansion_and_the_next_tower_stands_there():
    coach, outpost = Coach("orc", rich=True), (1800, -3072)
    coach.put("ogre", 1, *outpost)
    coach.put("ofor", 1, -2200, -2400)
    coach.put("ogru", 6, -2700, -2700)
    raiders = coach.put("ohun", 2, 1800, -2500, player=1)
    coach.advise(posture="defend", keep={"owtw": 1})
    coach.run(4)
    assert coach.verdicts["posture"] == "under way: waits for the army to meet the raiders"
    coach.run(45)
    assert not any(raider.alive for raider in raiders) and coach.verdicts["posture"] == "followed"
    assert coach.farthest(coach.scene.g.my_buildings(["owtw"]), outpost) < 700


def test_reinforcements_wait_at_home_until_they_are_a_wave():
    coach = Coach()
    coach.put("hfoo", 12, 0, 0)
    coach.advise(posture="attack")
    coach.run(2)
    late = coach.put("hfoo", 1, -2700, -2700)
    coach.run(10)
    assert coach.farthest(late, HOME) < 1000
    late += coach.put("hfoo", 3, -2700, -2600)
    coach.run(10)
    assert min(coach.scene.g.dist(unit, HOME) for unit in late) > 2000


def test_a_small_army_may_finish_an_enemy_that_has_no_army_and_no_hall():
    coach = Coach()
    coach.put("otrb", 1, 1000, 1000, player=1)
    coach.scene.world.doomed += [*coach.scene.world.players[1].groups[0]]
    coach.scene.world.doomed.append(next(iter(coach.scene.world.players[1].groups[2])))
    coach.put("hfoo", 3, 0, 500)
    coach.run(2)
    coach.advise(posture="attack")
    coach.run(60, until=lambda: coach.scene.match.outcome)
    assert coach.scene.match.outcome.winner == 0


def test_a_hurt_army_heals_before_it_creeps_on():
    coach = Coach("undead")
    ghouls = coach.put("ugho", 8, -1500, -1500)
    [gnoll] = coach.scene.put_camp(["ngno"], -400, -1500)
    for ghoul in ghouls:
        coach.scene.wound(ghoul, 120)
    coach.advise(posture="creep")
    coach.run(20)
    assert coach.verdicts["posture"] == "under way: waits for the army to heal" and gnoll.alive
    coach.run(110, until=lambda: not gnoll.alive)
    assert not gnoll.alive


@pytest.mark.parametrize("race", RACES)
def test_expand_clears_the_camp_and_staffs_the_mine(race):
    coach = Coach(race, rich=True)
    coach.put("hfoo", 8, -2700, -2700)
    coach.put(RACES[race].farm, 4, -2500, -2300)
    camp = coach.scene.put_camp(["nogr", "nftr"], SPARE_MINE[0], SPARE_MINE[1] + 380)
    coach.advise(posture="expand")
    coach.until_followed("posture", 330)
    coach.run(25)
    assert not any(creep.alive for creep in camp)
    assert workers_by_task(coach.scene.match, 0)["gold"] == 10


def test_a_hall_whose_builders_die_is_finished_and_one_that_is_razed_is_begun_again():
    coach = Coach(rich=True)
    coach.advise(keep={"htow": 2})
    coach.run(50)
    razed = list(coach.us.groups[2])[-1]
    assert razed.kind.code == "htow" and not razed.finished
    coach.scene.world.doomed.append(razed)
    coach.run(50)
    coach.scene.world.doomed += next(
        b for b in coach.us.groups[2] if not b.finished and b.kind.code == "htow"
    ).crew
    coach.until_followed("keep", 200)
    assert coach.owned()["htow"] == 2


def test_strength_counts_wounds_and_the_view_counts_all_that_shoots():
    scene = Scene()
    whole, hurt = scene.put("hfoo", 0, 0), scene.put("hfoo", 60, 0)
    scene.wound(hurt, whole.hp / 4)
    assert strength([scene.seen(whole)]) == pytest.approx(2 * strength([scene.seen(hurt)]))
    for number, code in enumerate(("otrb", "owtw", "obar")):
        scene.put(code, 1000, 400 * number - 400, player=1)
    scene.run(1)
    scene.g.move(scene.g.my_army(), *HOME)
    scene.run(20)
    base = Observer(scene.g).observe().facts["enemy_base"]
    assert (base["towers"], base["buildings"]) == (2, 3) and base["seen"] > 10


def test_the_reference_bot_is_not_offered_keep_and_vetoes_it():
    assert "keep" not in load_contract("warcraft-reference").fields
    game, plan = RtsGame(), Plan(keep={"hfoo": 3})
    alone, advised = (game.start(game.resolve(Setup(game="rts"))) for _ in range(2))
    verdicts = [one for _ in range(300) for one in advised.step(plan).verdicts]
    for _ in range(300):
        alone.step(None)
    assert [str(one) for one in verdicts] == ["vetoed: this bot plans its own purchases"]
    assert alone.state_hash() == advised.state_hash()
