import json

import pytest

from warcoach.games.rts import (
    ORDER,
    RESEARCH,
    SPELLS,
    UNITS,
    NotSimulated,
    Status,
    Verdict,
    code_of,
    rawcode,
    unit_table,
)
from warcoach.tests.helpers.rts import HOME, Scene

# Every code that the SDK's example bots name.
EXAMPLE_CODES = """hpea hhou htow hkee hcas halt hbar hfoo Hpal AHhb hbla hlum hrif hkni Hamg AHwe
AHbz AHab Rhme Rhar Rhra Rhla opeo otrb ogre ostr ofrt oalt obar ogru Obla AOwk ofor ohun AOcr AOmi
Rome Roar Rora"""


def test_the_sdk_examples_codes_are_all_simulated():
    assert set(EXAMPLE_CODES.split()) <= {*UNITS, *RESEARCH, *SPELLS}
    assert unit_table()["hkee"]["gold"] == 705 and unit_table()["hfoo"]["spd"] == 270
    assert (rawcode("hhou"), code_of(0x68686F75)) == (0x68686F75, "hhou")
    assert (ORDER["move"], ORDER["harvest"]) == (0xD0012, 0xD0032)


def test_receipts_come_at_once_and_count_what_this_tick_has_spent():
    scene = Scene()
    g, hall = scene.g, scene.hall
    receipts = [g.train(hall, "hpea") for _ in range(7)]
    assert [bool(receipt) for receipt in receipts] == [True] * 6 + [False]
    assert (receipts[-1].status, receipts[-1].verdict) == (1, 8)
    assert receipts[-1].reason == "rejected: not enough gold"
    before = g.resources(), g.queue(hall)
    assert before[0]["gold"] == 50 and before[0]["food_used"] == 6
    scene.run(0.2)
    assert (g.resources(), g.queue(hall)) == before


def test_one_unit_gives_a_receipt_and_a_list_gives_a_list():
    scene = Scene()
    g, worker = scene.g, scene.g.my_workers()[0]
    receipt = g.move(worker, 0, 0)
    assert (receipt.ok, receipt.order_before, receipt.order_after) == (True, 0, ORDER["move"])
    assert (worker.order, g.order_of(worker), len(g.idle_workers())) == (0, ORDER["move"], 4)
    receipts = g.move((worker, scene.hall, None, scene.mine), 0, 0)
    assert [r.status for r in receipts] == [0, 1, Status.BAD_UNIT, Status.NOT_OWNER]
    assert g.move([], 0, 0) == [] and g.stop(worker.handle).ok
    assert g.move(worker, float("nan"), 0).status == g.move(worker, "1", 0).status == 5
    with pytest.raises(ValueError, match="'after'"):
        g.move(worker, 0, 0, queue="last")


def test_after_goes_right_behind_the_current_order_and_path_makes_up_for_it():
    points = [(600, 0), (600, 600), (0, 600)]

    def visits(send):
        scene = Scene()
        footman, reached = scene.put("hfoo"), {}
        send(scene.g, scene.seen(footman))
        for _ in range(60):
            scene.run(0.2)
            reached.setdefault((footman.x, footman.y))
        return [point for point in reached if point in points]

    queued = visits(lambda g, unit: [g.move(unit, *point, queue="after") for point in points])
    assert queued == [points[0], points[2], points[1]]
    assert visits(lambda g, unit: g.path(unit, points)) == points


def test_an_order_replaced_within_its_tick_is_dropped():
    scene = Scene()
    g, (first, second, *_) = scene.g, scene.g.my_workers()
    g.move([first, second], 0, 0)
    g.train(scene.hall, "hpea")
    g.hold(second, queue="after")
    g.stop(first)
    assert [(command.do, command.units) for command in scene.match.desk(0).take()] == [
        ("move", (second.addr,)),
        ("train", (scene.hall.addr,)),
        ("hold", (second.addr,)),
        ("stop", (first.addr,)),
    ]


def test_a_builder_works_through_its_queue_and_then_gathers():
    scene = Scene()
    g, worker = scene.g, scene.g.my_workers()[0]
    assert all(g.build_queue(worker, [("hhou", -2600, -2600), ("hhou", -2400, -2600)]))
    assert g.is_constructing(worker)
    scene.until(lambda: g.tech("hhou") == 1)
    scene.run(3)
    assert [farm.x for farm in g.my_buildings("hhou")] == [-2592, -2400]
    g.gather(worker, scene.mine, queue="after")
    scene.run(50)
    assert g.tech("hhou") == 2 and g.resources()["gold_gathered"] > 0


def test_build_near_repeats_its_spot_while_the_builder_walks():
    scene = Scene()
    g, (first, second, *_) = scene.g, scene.g.my_workers()
    spot = g.build_near(first, "hhou", *HOME)
    assert g.build_near(second, "hhou", *HOME) == spot
    scene.run(1)
    assert g.build_near(second, "hhou", *HOME) == spot
    assert g.unit(first.handle).order == rawcode("hhou") and len(g.idle_workers()) == 4
    assert g.build_near(second, "hbar", *HOME) not in (None, spot)
    scene.run(10)
    assert len(g.my_buildings(["hhou", "hbar"])) == 2
    assert g.build_near(g.idle_workers()[0], "htow", 0, 0) is None


def test_a_worker_inside_a_mine_is_gone_from_every_read():
    scene = Scene()
    g, worker = scene.g, scene.g.my_workers()[0]
    g.gather(worker, scene.mine)
    scene.until(lambda: len(g.my_workers()) == 4)
    assert g.unit(worker.handle) is None and g.move(worker, 0, 0).status == Status.BAD_UNIT
    assert [e.addr for e in g.events() if e.kind == "unit.removed"] == [worker.addr]
    assert g.events() == []
    assert scene.until(lambda: g.unit(worker.handle)) == pytest.approx(1)
    assert g.unit(worker.handle).order == ORDER["returnresources"]


def test_the_sdk_quirks_are_kept():
    scene = Scene()
    g, footman = scene.g, scene.put("hfoo")
    farm = scene.put("hhou", 200, 0, player=1)
    scene.run(0.2)
    assert g.can_afford("Rhme") and g.can_afford("????") and not g.can_afford("hkee")
    assert g.can_do(g.my_workers()[0], "hhou") == 221
    assert g.attack(scene.seen(footman), scene.seen(farm))
    scene.run(3)
    assert scene.seen(footman).order == 0
    assert g.current_target(scene.seen(footman)) == scene.seen(farm)
    assert g.under_construction(scene.seen(farm)), "it is only damaged"
    assert g.is_building(scene.hall) and not g.is_building(scene.mine)


def test_a_batch_answers_when_it_ends_and_an_exception_cancels_it():
    scene = Scene()
    g = scene.g
    with g.batch():
        with g.batch():
            trained, moved = g.train(scene.hall, "hpea"), g.move(g.my_workers(), 0, 0)
        with pytest.raises(RuntimeError):
            bool(trained)
        with pytest.raises(RuntimeError):
            _ = moved[0].status
    assert trained and trained.verdict == 0 and all(moved)
    with pytest.raises(KeyError), g.batch():
        cancelled = g.train(scene.hall, "hpea")
        raise KeyError
    assert cancelled.status == 97 and g.queue(scene.hall) == ["hpea"]


def test_what_is_not_simulated_says_so(caplog):
    scene = Scene("nightelf")
    g, hero = scene.g, scene.seen(scene.put("Edem"))
    receipts = [
        g.use_item(hero, 0),
        g.attack_ground([hero], 0, 0)[0],
        g.train(scene.hall, "ehip"),
        g.build(g.my_workers()[0], "edos", 0, 0),
        g.learn(hero, "AEme"),
        g.cast(hero, "immolation"),
        g.move(scene.hall, 0, 0),
        g.use_item(hero, 1),
    ]
    assert all(r.status == 6 and r.reason.endswith("is not simulated") for r in receipts)
    assert len(caplog.records) == len(receipts) - 1
    with pytest.raises(NotSimulated, match=r"Game\.canvas is not simulated"):
        g.canvas()
    assert not hasattr(g, "canvas")


def test_fog_hides_enemies_and_remembers_them():
    scene = Scene()
    g, scout = scene.g, scene.put("hpea", 0, 0)
    peon, farm = scene.put("opeo", 400, 0, player=1), scene.put("hhou", 0, 400, player=1)
    scene.run(0.2)
    sighted = scene.seen(peon)
    assert (sighted.order, sighted.has_task, sighted.visible_to(0)) == (None, None, True)
    assert g.resources(1) is g.tech("ogre", 1) is None and g.all_production("enemy") == []
    g.move(scene.seen(scout), -2000, 0)
    scene.run(12)
    scene.foe.move(scene.seen(peon, 1), 3000, 0)
    scene.world.doomed.append(farm)
    scene.run(20)
    assert g.enemies() == [] and g.attack(scene.seen(scout), sighted).verdict == 1001
    assert {(u.type, u.x, u.visible_to(0)) for u, _, _ in g.last_seen()} == {
        ("opeo", 400, False),
        ("hhou", 0, False),
    }
    assert g.last_seen(max_age=20) == []
    g.move(scene.seen(scout), 0, 0)
    scene.run(12)
    ((unit, seen_at, age),) = g.last_seen()
    assert unit.handle == sighted.handle and seen_at + age == pytest.approx(g.clock())


def test_mines_are_public_but_their_state_is_not():
    scene = Scene("human", "undead")
    g = scene.g
    theirs = g.nearest(g.gold_mines(), (3840, 3072))
    assert (len(g.gold_mines()), theirs.type, g.gold_left(theirs)) == (4, "ngol", None)
    scene.put("hpea", 3500, 2700)
    scene.run(1)
    theirs = g.nearest(g.gold_mines(), theirs)
    assert (len(g.gold_mines()), theirs.type, g.gold_left(theirs)) == (4, "ugol", 12_500)


def test_an_unseen_attacker_is_revealed_to_its_victim():
    scene = Scene()
    scene.put("hhou")
    scene.put("ocat", 1150, 0, player=1)
    scene.until(scene.g.enemies, limit=3)
    first_blow = next(event for event in scene.g.events() if event.kind == "damage")
    assert first_blow.source_addr is None


def test_full_sight_is_for_one_side():
    scene = Scene(full_sight=(True, False))
    assert (len(scene.g.enemies()), len(scene.foe.enemies())) == (6, 0)
    assert scene.g.enemies(fighters_only=True) == []


def test_events_tell_of_production_and_kills():
    scene = Scene()
    g, knight = scene.g, scene.put("hkni")
    scene.put("opeo", 200, 0, player=1)
    g.train(scene.hall, "hpea")
    scene.run(16)
    events = g.events()
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    by_kind = {event.kind: event for event in events}
    done, killed = by_kind["production.done"], by_kind["killed"]
    assert (done.addr, done.done_code, done.done_kind) == (scene.hall.addr, "hpea", "training")
    assert (done.value, done.clock) == (15, 15)
    assert (killed.type, killed.owner, killed.source_addr) == ("opeo", 1, knight.addrs[0])
    assert g.last_seen() == []
    assert "production.done" not in {event.kind for event in scene.foe.events()}


@pytest.mark.parametrize(
    "action",
    [None, [], {}, {"do": 1}, {"do": "move", "units": []}, {"do": "move", "units": 5}],
    ids=str,
)
def test_a_malformed_action_is_refused(action):
    assert Scene().match.submit(0, [action])[0][0].status == Status.BAD_ARGS


def test_json_actions_use_the_apis_names():
    scene = Scene()
    hero = scene.seen(scene.put("Hamg"))
    learn = {"do": "learn", "unit": hero.addr, "ability": "AHwe"}
    peek = {"do": "attack", "unit": hero.addr, "target": 999}
    receipts = scene.match.submit(0, [learn, peek])
    assert [receipt.verdict for (receipt,) in receipts] == [0, Verdict.TARGET_UNSEEN]
    assert scene.match.commands(0) == [{"do": "learn", "units": [hero.addr], "ability": "AHwe"}]


def test_board_and_frame_are_plain_json_with_no_fog():
    scene = Scene()
    board, frame = scene.match.board(), scene.match.frame()
    assert json.loads(json.dumps([board, frame])) == [board, frame]
    assert (len(board["terrain"]), board["terrain"][0][:17]) == (64, "T" * 16 + ".")
    units = [dict(zip(board["unit_columns"], row, strict=True)) for row in frame["units"]]
    halls = {unit["type"]: unit["seen_by"] for unit in units if unit["hp"] == 1500}
    assert (halls["htow"], halls["ogre"]) == (1, 2)
    assert frame["players"][1] == {"gold": 500, "lumber": 150, "food": [5, 10], "army_value": 0}
