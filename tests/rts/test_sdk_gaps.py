"""Where the simulated game and the real SDK differ, a bot's author gets to know."""

from contextlib import closing
from pathlib import Path

import pytest

from warcoach import Setup
from warcoach.adapters.games.rts import RtsGame
from warcoach.games.rts import SPELLS, UNITS
from warcoach.tests.helpers.rts import Scene

EXAMPLES = Path(__file__).parents[2] / "examples"
BOT = """from openwar3 import ORDER, ORDER_NAME, Bot
{top}
class Mine(Bot):
    {member}
    def on_tick(self, g):
        u = g.my_workers()[0]
        {line}
"""


def play(path, ticks=10):
    """The bot's errors, and its last notices."""
    setup = Setup(game="rts", opponent="idle", minutes=ticks / 300, options={"bot": str(path)})
    with closing(RtsGame().start(setup)) as match:
        steps = [match.step(None) for _ in range(ticks)]
    return [error for step in steps for error in step.errors], list(steps[-1].notices)


@pytest.fixture
def run(tmp_path):
    def run(line="pass", top="", member=""):
        (tmp_path / "mine.py").write_text(BOT.format(line=line, top=top, member=member))
        return play(tmp_path / "mine.py")

    return run


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("assert g.map().camps is not None", "map().camps"),
        ("assert len(g.map().mines[0]) == 2", "map().mines"),
        ("assert u.finished", "unit.finished"),
        ("assert getattr(u, 'target') is None", "unit.target"),
        ("assert g.result() is None", "g.result()"),
        ("g.listen(())", "g.listen()"),
        ("assert list(g.messages) == []", "g.messages as a list"),
        ("assert ORDER_NAME[ORDER('move')] == 'move'", "ORDER_NAME as a table"),
        ("g.cooldown(u, 'thunderbolt')", "an order's name in g.cooldown()"),
        ("assert g.life_mana(u.handle)", "a handle in place of a unit"),
        ("assert g.gather(u, g.gold_mines()[0].handle)", "a handle in place of a unit"),
        ("assert g.stop(u.addr)", "an addr in place of the commanded unit"),
        ("assert g.unit(u)", "g.unit() of a unit, in place of its handle"),
        ("set(g.trees())", "a tree in a set or as a key"),
    ],
)
def test_what_works_only_here_is_named_with_its_line(run, line, named):
    assert run(line) == ([], [f"your bot used what the real game lacks: {named} (mine.py, line 7)"])


def test_so_is_what_the_file_and_its_class_use(run):
    _, [notice] = run(top="MOVE = ORDER['move']", member="event_kinds = ()")
    assert "ORDER as a table (mine.py, line 2); Bot.event_kinds" in notice


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("{u}", "unit.handle"),
        ("{}.get(u)", "unit.handle"),
        ("g.unit(u.addr)", "unit_by_addr"),
        ("g.stop(u.handle)", "g.unit(handle)"),
        ("g.move([u.handle], 0, 0)", "g.unit(handle)"),
    ],
)
def test_what_raises_in_the_sdk_raises_with_its_remedy(run, line, remedy):
    errors, _ = run(line)
    assert remedy in errors[0].splitlines()[-1]


def test_what_the_engine_uses_for_a_bot_is_not_the_bots(run):
    reads = "g.snapshot(), g.messages(), g.current_order(u), g.current_target(u), g.unit(None)"
    more = "u.buffs, u.abilities, u in g.units(), g.production(u.handle), g.gold_mines()"
    assert run(f"{reads}, {more}, g.build_near(u, 'hhou', u.x, u.y)") == ([], [])


@pytest.mark.parametrize("name", ["bots/focus_bot", "ordinary/human_bot", "coached_bot"])
def test_the_examples_use_only_what_the_sdk_has(name):
    errors, notices = play(EXAMPLES / f"{name}.py", ticks=600)
    assert (errors, notices) == ([], [])


def test_a_unit_has_its_abilities_as_they_were_when_it_was_read():
    scene = Scene()
    scene.run(2)
    king, foe = scene.put("Hmkg", skills={"AHtb": 1}), scene.put("ogru", 300, 0, player=1)
    scene.run(1)
    assert scene.seen(king).abilities == [("AHtb", 1, 0, 0)] and scene.seen(king).first_seen == 10
    scene.g.cast(scene.seen(king), "thunderbolt", scene.seen(foe))
    scene.until(lambda: scene.seen(king).ability("AHtb").cooldown)
    before = scene.seen(king)
    scene.run(0.2)
    left = scene.seen(king).ability("AHtb").cooldown
    assert left == scene.g.cooldown(before, "AHtb") == pytest.approx(before.abilities[0][2] - 0.2)


def test_events_tell_the_spell_and_the_blow():
    scene = Scene()
    king, foe = scene.put("Hmkg", skills={"AHtb": 1}), scene.put("ogru", 300, 0, player=1)
    scene.run(1)
    scene.g.cast(scene.seen(king), "thunderbolt", scene.seen(foe))
    scene.until(lambda: not foe.alive)
    events = scene.g.events()
    assert {(event.kind, event.spell) for event in events if event.spell} == {
        ("spell.cast", "AHtb")
    }
    blows = {event.attack_type: event for event in events if event.kind == "damage"}
    assert blows.keys() == {"spell", "hero", "normal"}
    assert blows["spell"].raw_damage == SPELLS["AHtb"].effect["damage"][0]
    grunt = UNITS["ogru"].weapon
    assert grunt.base < blows["normal"].raw_damage <= grunt.base + grunt.dice * grunt.sides
    assert blows["normal"].value < blows["normal"].raw_damage
    assert [event.attack_type for event in events if event.kind == "killed"] == ["hero"]
