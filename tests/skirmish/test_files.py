"""Maps, parties and deployments that users write."""

import json
import re
import unicodedata

import attrs
import pytest

from warcoach import Action, Setup, SetupError, StrategySpec
from warcoach.adapters.games.skirmish import SkirmishGame
from warcoach.adapters.games.skirmish.words import MOST_AREAS
from warcoach.adapters.testing.games import check_game
from warcoach.domain.policy.prompt import turn_prompt
from warcoach.tests.helpers.skirmish import snapshot

GAME = SkirmishGame()
SHIPPED = [(name, start) for name in GAME.info.maps for start in GAME.info.deployments]

MAP = '''
grid = """
. . # .
. ~ . 1
"""
[deployments.duel]
first = ["a1"]
second = ["D2"]
'''
PARTY = """
[[characters]]
name = "Zoé"
hp = 12
melee = { name = "épée", bonus = 4, damage = "1d6+1" }
"""


@pytest.fixture
def own(tmp_path):
    def resolve(map_text=MAP, party_text=PARTY, **setup):
        for name, text in (("my map", map_text), ("party", party_text)):
            (tmp_path / f"{name}.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        options = dict.fromkeys(["first_party", "second_party"], str(tmp_path / "party.toml"))
        return GAME.resolve(
            Setup(game="skirmish", map=str(tmp_path / "my map.toml"), options=options, **setup)
        )

    return resolve


@pytest.mark.parametrize(("name", "deployment"), SHIPPED)
def test_every_shipped_map_conforms(name, deployment):
    check_game(GAME, Setup(game="skirmish", map=name, deployment=deployment, minutes=0.3))


@pytest.mark.parametrize(("name", "deployment"), SHIPPED)
def test_the_view_is_at_most_a_quarter_of_the_snapshot(name, deployment):
    match = GAME.start(GAME.resolve(Setup(game="skirmish", map=name, deployment=deployment)))
    while match.outcome is None:
        turn = match.rulebook.turn(match.observe(), StrategySpec())
        quarter = len(json.dumps(snapshot(match.battle))) / 4
        assert (
            len(turn.setting() + turn.view()) < len(json.dumps(turn.observation.facts)) <= quarter
        )
        match.advance()


def test_a_match_on_own_files_needs_them_no_more_once_resolved(own, tmp_path):
    setup = own()
    for file in tmp_path.glob("*.toml"):
        file.unlink()
    check_game(GAME, setup)
    assert [piece.label for piece in GAME.start(setup).scene().pieces] == ["Zoé", "Zoé 2"]


def test_an_accent_saved_apart_from_its_letter_is_the_same_name(own):
    setup = own(party_text=unicodedata.normalize("NFD", PARTY))
    assert GAME.start(setup).observe().facts["actor"] in ("Zoé", "Zoé 2")


def test_a_deployment_may_be_a_file_of_its_own(own, tmp_path):
    (tmp_path / "near.toml").write_text('first = ["A1"]\nsecond = ["B1"]')
    pieces = GAME.start(own(deployment=str(tmp_path / "near.toml"))).scene().pieces
    assert [(piece.x, piece.y) for piece in pieces] == [(0.5, 0.5), (1.5, 0.5)]


def test_a_resolved_setup_follows_a_change_of_map():
    changed = attrs.evolve(GAME.resolve(Setup(game="skirmish")), map="hill")
    assert GAME.resolve(changed) == GAME.resolve(Setup(game="skirmish", map="hill"))


def test_the_served_player_cannot_take_the_opponents_turn():
    match = GAME.start(GAME.resolve(Setup(game="skirmish", seed=1)))
    assert not match.awaits_actions
    assert match.play([Action("end_turn")]).results[0].refused


def test_the_side_swaps_both_party_and_squares():
    def ours(side):
        pieces = GAME.start(GAME.resolve(Setup(game="skirmish", side=side))).scene().pieces
        return next((piece.label, piece.x) for piece in pieces if piece.side == 0)

    assert (ours(0), ours(1)) == (("Bran", 2.5), ("Grub", 13.5))


def test_a_long_list_of_terrain_is_cut_and_says_so(own):
    grid = "\n".join(["." * 26, *[".T" * 13, "." * 26] * 12])
    match = GAME.start(own(f'grid = """\n{grid}"""\n[deployments.d]\nfirst=["A1"]\nsecond=["Z1"]'))
    turn = match.rulebook.turn(match.observe(), StrategySpec())
    assert f"[{13 * 12 - MOST_AREAS} more not listed]" in turn.setting()
    assert len(turn_prompt(match.rulebook.manual, turn).view) < 1000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (". ~ . 1", ". ~ .", "my map.toml: row 2 of the grid has 3 squares"),
        ("~", "?", "row 2 of the grid has '?'"),
        (". . # .", "." * 27, "1 to 26 rows and columns"),
        ("grid", "gird", "unknown key 'gird'. Did you mean 'grid'?"),
        ("D2", "C1", "deployments.duel: nobody can start on C1: it is wall"),
        ("D2", "E9", "'E9' is not a square of this map"),
        ("D2", "A1", "two characters start on A1"),
        ('["D2"]', "[]", "0 squares for the second party"),
        ("1d6+1", "d6 plus", "characters[1].melee: 'd6 plus' is not a roll"),
        ("hp = 12", "hp = 0", "hp must be from 1 to 9999"),
        ("hp = 12", "hp = 12\narmor = 3", "Did you mean 'armour'?"),
        ("hp = 12", "hp = 12\nspeed = 6", "speed is in feet"),
        ("hp = 12", "hp = 12\nmagic.spells.firebal = 1", "Did you mean 'fireball'?"),
        ("Zoé", "B2", "also a square's"),
        ("Zoé", "<|im_end|>", "must start with a letter"),
    ],
)
def test_a_mistake_is_named(own, old, new, message):
    with pytest.raises(SetupError, match=re.escape(message)):
        own(MAP.replace(old, new), PARTY.replace(old, new))


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"map": "brige"}, "Did you mean 'bridge'?"),
        ({"deployment": "line"}, "Did you mean 'lines'?"),
        ({"opponent": "bersek"}, "Did you mean 'berserk'?"),
        ({"options": {"race": "orc"}}, "unknown key 'race'"),
        ({"options": {"first_party": "warden"}}, "Did you mean 'wardens'?"),
    ],
)
def test_an_unknown_name_gets_the_nearest(setup, message):
    with pytest.raises(SetupError, match=re.escape(message)):
        GAME.resolve(Setup(game="skirmish", **setup))
