import json
import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warcoach.games.rts import MAP_NAMES, RACES, MapError, Match, load_map, parse_map
from warcoach.games.rts.ground import Ground
from warcoach.games.rts.tables import DATA
from warcoach.tests.helpers.rts import FIELD, Scene

WALL = {"cliffs": [[-256, -1536, 256, 1536]]}


@pytest.mark.parametrize("name", MAP_NAMES)
def test_shipped_maps_are_the_same_from_either_start(name):
    game_map = load_map(name)
    ground, g = game_map.ground, Match(game_map).game(0)
    last = ground.cols * ground.rows - 1
    assert {last - cell for cell in ground.open} == ground.open
    assert len(game_map.mines) >= 6 and len(game_map.camps) >= 8 and ground.trees
    first, second = game_map.starts
    for x, y, _ in [*game_map.mines, *game_map.camps]:
        assert g.path_distance(first, (x, y)) == pytest.approx(g.path_distance(second, (-x, -y)))
    assert parse_map(json.loads(json.dumps(game_map.to_dict()))) == game_map


@pytest.mark.parametrize("name", MAP_NAMES)
def test_every_mine_has_room_for_a_hall_and_both_starts_earn_alike(name):
    match = Match(load_map(name), ("orc", "orc"))
    games = [match.game(0), match.game(1)]
    for g in games:
        g.gather(g.my_workers(), g.nearest(g.gold_mines(), g.my_buildings()[0]))
    for _ in range(330):
        match.step()
    assert all(620 <= g.resources()["gold_gathered"] <= 650 for g in games)
    for x, y, _ in load_map(name).mines[2:]:
        g = Scene("orc", rich=True, field=load_map(name).to_dict()).g
        assert g.dist(g.build_near(g.my_workers()[0], "ogre", x, y, min_r=750), (x, y)) < 790


def test_starts_swap_and_the_seed_changes_the_creeps_alike_for_both():
    game_map = load_map("crossing")
    halls = [Match(game_map, swap=swap).game(0).my_buildings()[0] for swap in (False, True)]
    assert [(hall.x, hall.y) for hall in halls] == game_map.starts
    line_ups = set()
    for seed in range(5):
        g = Match(game_map, seed=seed, full_sight=(True, False)).game(0)
        creeps = {(creep.type, creep.x, creep.y) for creep in g.creeps()}
        assert creeps == {(code, -x, -y) for code, x, y in creeps}
        assert sum(c.level for c in g.creeps()) == sum(camp.level for camp in game_map.camps)
        line_ups.add(frozenset(creeps))
    assert len(line_ups) == 5


def test_a_unit_walks_round_a_cliff_in_the_time_its_path_takes():
    scene = Scene(field=WALL)
    g, footman = scene.g, scene.put("hfoo", -1000, 0)
    length = g.path_distance((-1000, 0), (1000, 0))
    assert length == pytest.approx(2 * math.hypot(744, 1536) + 512, rel=0.06)
    g.move(scene.seen(footman), 1000, 0)
    scene.until(lambda: footman.x == 1000 or not g.map().walkable(footman.x, footman.y))
    assert (footman.x, scene.match.seconds) == (1000, pytest.approx(length / 270, abs=0.3))
    assert g.path_distance((200, 0), (1000, 0)) == 800, "the edge of a cliff is near enough"
    assert g.walk_path((1000, 0), (5000, 0)) is None


def test_ground_that_is_walled_off_cannot_be_reached():
    ring = [[-768, 512, 768, 768], [512, -768, 768, 768]]
    scene = Scene(field={"cliffs": ring})
    footman = scene.put("hfoo", -1500, 0)
    assert scene.g.path_distance((-1500, 0), (0, 0)) is None
    assert scene.g.move(scene.seen(footman), -100, 0)
    scene.run(10)
    assert footman.x == -832


edges = st.integers(-16, 16).map(lambda n: n * 128)
rects = st.tuples(edges, edges, st.integers(1, 12), st.integers(1, 12)).map(
    lambda r: (r[0], r[1], r[0] + 128 * r[2], r[1] + 128 * r[3])
)


@settings(max_examples=60)
@given(st.lists(rects, max_size=14), st.randoms(use_true_random=False))
def test_routes_cross_only_open_cells_and_beat_a_grid_walk(cliffs, chance):
    ground = Ground((4096, 4096), cliffs, (), (-2000, -2000))
    if not ground.open:
        return
    start = chance.choice(sorted(ground.open))
    steps, edge = {start: 0}, [start]
    for cell in edge:
        for beside in ground.around(cell, 1):
            if abs(beside - cell) in (1, 32) and beside in ground.open and beside not in steps:
                steps[beside] = steps[cell] + 1
                edge.append(beside)
    for goal in chance.sample(edge, min(8, len(edge))):
        here = ground.centre(start)
        points = [here, *ground.route(ground.blocked, *here, *ground.centre(goal))[::-1]]
        for (ax, ay), (bx, by) in pairwise(points):
            assert all(
                ground.walkable(ax + (bx - ax) * n / 50, ay + (by - ay) * n / 50) for n in range(51)
            )
        # Sharing a search with the neighbouring cells may cost a few cells of detour.
        assert sum(math.dist(*leg) for leg in pairwise(points)) <= 128 * (steps[goal] + 6)


@pytest.mark.parametrize("race", RACES)
def test_a_map_with_no_trees_or_mirror_plays(race):
    starts, mines = [[-1500, 0], [1500, 0]], [{"at": [-1500, 768]}, {"at": [1500, 768]}]
    match = Match(parse_map({"size": [4096, 4096], "starts": starts, "mines": mines}), (race, race))
    match.step()
    assert match.game(1).trees() == [] and len(match.game(1).gold_mines()) == 2


def test_a_map_saved_on_windows_reads_the_same(tmp_path):
    text = "# forêt\n" + (DATA / "maps" / "marsh.toml").read_text(encoding="utf-8")
    file = tmp_path / "mes cartes à moi" / "marsh.toml"
    file.parent.mkdir()
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_map(file) == load_map(str(file)) == load_map("marsh")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"forest": []}, "unknown key 'forest'. Did you mean 'forests'?"),
        ({"mines": [{"at": [0, 0], "glod": 5}]}, "entry 1 of mines has the unknown key 'glod'"),
        ({"mines": [{"gold": 5}]}, "lacks the key 'at'"),
        ({"mines": [[0, 0]]}, "must be a table"),
        ({"mines": [{"at": [0, 0]}]}, "needs a mine within 900"),
        ({"camps": [{"at": [0, 0], "level": 0}]}, "from 1 to 30"),
        ({"camps": [{"at": [-3072, -3000], "level": 3}]}, "overlaps the start"),
        ({"size": [8000, 8192]}, "multiple of 256"),
        ({"size": [1 << 19, 8192]}, "from 4096 to 16384"),
        ({"starts": [[9000, 0]]}, "off the map"),
        ({"starts": [["a", 0]]}, "must be the numbers [x, y]"),
        ({"starts": [[math.nan, 0]]}, "must be the numbers"),
        ({"mirror": False}, "two points"),
        ({"cliffs": [[-128, -4096, 128, 4096]]}, "that units can walk to"),
        ({"cliffs": [[0, 0, 1, 1]] * 65}, "at most 64"),
        ({"version": 2}, "this release reads 1"),
    ],
)
def test_a_bad_map_names_its_file_and_fault(change, message):
    with pytest.raises(MapError) as error:
        parse_map(FIELD | change, source="mine.toml")
    assert str(error.value).startswith("mine.toml: ") and message in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "crossing, highlands, marsh"),
        (b"size = [", "bad.toml"),
        ("size = 1".encode("utf-16"), "Save it as UTF-8"),
        (b"#" * 100_001, "at most 100,000 bytes"),
        (b"size = " + b"[" * 20_000, "bad.toml"),
    ],
    ids=["missing", "syntax", "utf-16", "huge", "deep"],
)
def test_an_unreadable_map_file_says_why(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(MapError, match=message):
        load_map(tmp_path / "bad.toml")
