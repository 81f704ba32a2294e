"""Nothing unseen reaches a slot, and nothing that it sends moves another's unit."""

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from warcoach.domain.arena.messages import Act, MapObject, read_message, sight
from warcoach.games.rts.api.legality import RULES
from warcoach.tests.helpers.arena import act_of, battle, new_referee, over_the_wire, place

facts = st.dictionaries(st.sampled_from(["x", "hp"]), st.integers(0, 9))
objects = st.builds(
    MapObject,
    st.sampled_from([0, 1, None]),
    st.tuples(st.integers(1, 99), st.integers(1, 99)),
    st.tuples(st.booleans(), st.booleans()),
    facts,
    facts,
    st.sampled_from(["visibleEnemies", "creeps"]),
)


@given(
    st.lists(objects, unique_by=lambda t: t.ids[0], max_size=6),
    st.lists(objects, max_size=4),
    st.data(),
)
def test_sight_depends_on_nothing_unseen(truth, others, data):
    own = [each for each in truth if each.owner == 0]
    seen = [each for each in truth if each.owner != 0 and each.seen_by[0]]
    hidden = [t._replace(seen_by=(False, True)) for t in others if t.owner != 0]
    changed = [
        t._replace(ids=(t.ids[0], 7), seen_by=(True, not t.seen_by[1]), inside={"secret": 1})
        for t in seen
    ]
    shown = sight(truth, 0)
    again = sight([*own, *data.draw(st.permutations(changed + hidden))], 0)
    assert orjson.dumps(shown) == orjson.dumps(again)
    assert sum(map(len, shown.values())) == len(own) + len(seen)


ids = st.integers(-1, 45)
values = st.recursive(
    st.none() | st.booleans() | ids | st.floats(-6000, 6000) | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)
codes = st.sampled_from(["hpea", "hhou", "opeo", "AHbz", "AOwk", "blizzard", "heal", "unload"])
numbers = st.integers(-6000, 6000)
plausible = st.fixed_dictionaries(
    {
        "do": st.sampled_from([*RULES, "path", "build_near", "build_queue", "research"]),
        "units": st.lists(ids, min_size=1, max_size=6),
        **dict.fromkeys(("x", "y"), numbers),
        "target": ids,
        **dict.fromkeys(("code", "spell", "ability"), codes),
        "points": st.lists(st.tuples(numbers, numbers), max_size=2),
    }
)
keys = st.sampled_from(
    [
        "do",
        "units",
        "x",
        "y",
        "target",
        "code",
        "spell",
        "queue",
        "force",
        "plan",
        "points",
        "min_r",
        "me",
    ]
)
any_action = plausible | st.builds(
    lambda action, spoilt: {**action, **spoilt},
    plausible,
    st.dictionaries(keys, values, max_size=2),
)

secrets = st.lists(
    st.tuples(
        st.sampled_from(["make", "hurt", "kill", "gold", "research", "mine", "tree", "dice"]),
        st.integers(1, 40),
    ),
    min_size=1,
    max_size=6,
)


def change_unseen(referee, what, amount):
    world = referee.field.match.world
    enemy = world.players[1]
    unseen = [entity for entity in world.entities() if not entity.shown & 1]
    far = [e for e in unseen if e.side is enemy and not e.kind.is_building]
    hall = next(e for e in unseen if e.kind.code == "ogre")
    if what == "make":
        for _ in range(amount % 4 + 1):
            place(referee, 1, ("ogru", "Ofar", "otrb")[amount % 3], hall.x + 8 * amount, hall.y)
    elif what == "hurt":
        victim = unseen[amount % len(unseen)]
        victim.hp, victim.snapshot = victim.hp / 2, None
    elif what == "kill" and far:
        world.doomed.append(far[amount % len(far)])
    elif what == "gold":
        enemy.gold += amount
    elif what == "research":
        enemy.tech["Rome"] = 1
    elif what == "mine":
        mines = [entity for entity in unseen if entity.kind.code == "ngol"]
        mines[amount % len(mines)].gold -= amount
    elif what == "tree":
        world.cut(world.ground.trees_by_distance(hall.x, hall.y)[amount], 50)
    elif what == "dice":
        enemy.dice.seed(amount)


def bytes_sent(referee, probes, enemy_actions):
    sent = [orjson.dumps(referee.hello(0))]
    for _ in range(5):
        sent.append(orjson.dumps(referee.observe(0)))
        referee.play([act_of(referee, probes), act_of(referee, enemy_actions)])
    return sent


@settings(max_examples=40)
@given(secrets, st.lists(plausible, max_size=4), st.lists(plausible, max_size=3))
def test_changing_anything_unseen_changes_no_byte_sent_to_a_slot(changes, probes, enemy_actions):
    plain, changed = new_referee(), new_referee()
    for what, amount in changes:
        change_unseen(changed, what, amount)
    assert bytes_sent(plain, probes, []) == bytes_sent(changed, probes, enemy_actions)


def test_an_id_tells_nothing_of_what_the_enemy_has_made():
    def first_contact(made_before):
        referee = new_referee()
        (x, y), (far_x, far_y) = referee.hello(0)["map"]["starts"]
        for _ in range(made_before):
            place(referee, 1, "ogru", far_x, far_y)
        place(referee, 1, "ogru", x + 300, y)
        referee.play([None, None])
        return referee.observe(0)["visibleEnemies"]

    (enemy,) = first_contact(0)
    assert first_contact(9) == [enemy]
    assert "order" not in enemy


@settings(max_examples=60)
@given(st.sampled_from([0, 1]), st.lists(any_action, min_size=1, max_size=8))
def test_no_message_commands_another_slot_s_unit(slot, actions):
    referee = battle()
    match, handed_over = referee.field.match, []
    judge = referee.field.command

    def spy(by, action):
        side = match.world.players[by]
        handed_over.extend(side.by_addr[unit].side.index for unit in action.units)
        result = judge(by, action)
        assert not match.commands(1 - slot)
        return result

    referee.field.command = spy
    act = read_message(over_the_wire({"t": "act", "tick": 1, "actions": actions, "me": 2}), 32)
    assert isinstance(act, Act)
    referee.play([act, None] if slot == 0 else [None, act])
    assert set(handed_over) <= {slot}
    assert len(referee.observe(slot)["results"]) == len(actions)


def test_a_seen_enemy_and_an_unknown_id_get_the_same_refusal():
    referee = battle()
    enemy = referee.observe(0)["visibleEnemies"][0]["id"]
    referee.play([act_of(referee, [{"do": "stop", "unit": n} for n in (enemy, 9999)]), None])
    first, second = referee.observe(0)["results"]
    assert first == second and not first["ok"]


def test_the_hello_keeps_the_seed_and_the_enemy_s_race():
    one, other = new_referee(seed=1), new_referee(seed=2, races=("human", "undead"))
    assert orjson.dumps(one.hello(0)) == orjson.dumps(other.hello(0))
