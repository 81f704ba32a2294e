"""What the view offers is what the engine allows, and the other way round."""

import json
import random
from functools import cache
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from warcoach import Action, Observation, Setup, StrategySpec
from warcoach.adapters.games.skirmish import SkirmishGame
from warcoach.adapters.games.skirmish.turn import order_of, rulebook
from warcoach.adapters.games.skirmish.view import position_in
from warcoach.domain.policy.prompt import request_schema
from warcoach.domain.policy.validation import first_refusal
from warcoach.games.skirmish.grid import NAMES, STRIDE
from warcoach.games.skirmish.orders import KINDS, READY_ACTIONS, TRIGGERS
from warcoach.games.skirmish.spells import SPELLS
from warcoach.games.skirmish.tactics import AGGRESSIONS, TARGETS

MANUAL = rulebook().manual
WIDTH, HEIGHT = 9, 5

strategies = st.builds(
    StrategySpec,
    aggression=st.none() | st.sampled_from(AGGRESSIONS),
    target=st.none() | st.sampled_from(TARGETS),
    retreat_below=st.sampled_from([0.0, 0.5, 0.9]),
    forbidden=st.lists(st.sampled_from(MANUAL.levers["forbidden"].options), max_size=3),
)


@st.composite
def matches(draw):
    """A fight on random ground, some way in, with the served player to move."""
    chooser = random.Random(draw(st.integers(0, 10**6)))
    marks = chooser.choices(".#Tw~12", [12, 2, 1, 1, 2, 1, 1], k=WIDTH * HEIGHT)
    starts = chooser.sample(range(len(marks)), 8)
    for start in starts:
        marks[start] = "."
    names = [NAMES[start // WIDTH * STRIDE + start % WIDTH] for start in starts]
    grid = "\n".join("".join(marks[y * WIDTH : (y + 1) * WIDTH]) for y in range(HEIGHT))
    drawn = {"grid": grid, "deployments": {"any": {"first": names[:4], "second": names[4:]}}}
    game = SkirmishGame()
    setup = game.resolve(
        Setup(game="skirmish", seed=starts[0], side=starts[1] % 2, map="x", files={"map x": drawn})
    )
    for turns in range(chooser.randrange(14), -1, -1):
        match = game.start(setup)
        play_at_random(match, turns, chooser)
        if match.awaits_actions:
            return match, chooser
    return draw(st.nothing())


def play_at_random(match, turns, chooser):
    while match.outcome is None and (turns or not match.awaits_actions):
        if match.awaits_actions:
            turn = turn_of(match)
            match.play(turn.default() if chooser.random() < 0.5 else [pick(turn.offers, chooser)])
            turns -= 1
        else:
            match.advance()


def turn_of(match, strategy=None):
    """Through JSON, so that nothing but the view gets across."""
    facts = json.loads(json.dumps(match.observe().facts))
    return rulebook().turn(Observation(facts), strategy or StrategySpec())


def pick(offers, chooser):
    offer = chooser.choice(offers)
    return Action(offer.kind, {name: chooser.choice(all_) for name, all_ in offer.params.items()})


def spelt_out(kind, params):
    return {Action(kind, dict(zip(params, v, strict=True))) for v in product(*params.values())}


def offered(turn):
    return {action for offer in turn.offers for action in spelt_out(offer.kind, offer.params)}


@cache
def conceivable():
    squares = [NAMES[y * STRIDE + x] for y in range(HEIGHT + 1) for x in range(WIDTH + 1)]
    names = ["Bran", "Odile", "Wren", "Ash", "Grub", "Pike", "Flint", "Moth", "Nobody"]
    values = {
        "to": squares,
        "target": squares + names,
        "after": names,
        "spell": SPELLS,
        "action": [*READY_ACTIONS, "fireball"],
        "trigger": [*TRIGGERS, "sneezes"],
    }
    return set().union(
        *(spelt_out(k, {p: values[p] for p in form.params}) for k, form in MANUAL.actions.items())
    )


def allowed_by_engine(match, actions):
    return {action for action in actions if not match.battle.refusal(order_of(action))}


def standing(match):
    return {(f.name, f.hp > 0) for f in match.battle.position.fighters if f.active}


@settings(max_examples=40)
@given(matches())
def test_the_view_offers_exactly_what_the_engine_allows_at_every_step(drawn):
    match, chooser = drawn
    turn, actions, before = turn_of(match), conceivable(), standing(match)
    for _ in range(3):
        assert offered(turn) == allowed_by_engine(match, actions)
        action = pick(turn.offers, chooser)
        assert not match.battle.perform(order_of(action)).refused
        if standing(match) != before:
            return
        turn = turn.after(action)


@settings(max_examples=40)
@given(matches(), strategies)
def test_under_any_levers_offers_checks_schema_and_default_agree(drawn, strategy):
    match, chooser = drawn
    turn = turn_of(match, strategy)
    legal = allowed_by_engine(match, conceivable())
    assert offered(turn) == {action for action in legal if not turn.refusal(action)}
    assert first_refusal(turn, turn.default()) is None

    schema = Draft202012Validator(request_schema(MANUAL, turn))
    for sequel in [[turn.offers], *turn.sequels()]:
        actions = [pick(offers, chooser) for offers in sequel]
        assert first_refusal(turn, actions) is None
    assert schema.is_valid({"actions": [action.to_dict() for action in actions]})
    assert not schema.is_valid({"actions": [Action("move", {"to": "Z26"}).to_dict()]})


@settings(max_examples=12)
@given(matches())
def test_the_view_holds_all_the_ground_and_all_that_can_change(drawn):
    match, _ = drawn
    live, seen = match.battle.position, position_in(match.observe().facts)
    assert (seen.ground.rows, seen.turn, seen.round) == (live.ground.rows, live.turn, live.round)
    for ours, theirs in zip(seen.fighters, live.fighters, strict=True):
        for name in set(type(ours).__slots__) - {"sheet", "__weakref__"}:
            assert getattr(ours, name) == getattr(theirs, name)


def test_the_manual_names_what_the_engine_has():
    assert set(MANUAL.actions) == set(KINDS)
    assert MANUAL.levers["aggression"].options == AGGRESSIONS
    assert MANUAL.levers["target"].options == TARGETS
    assert set(MANUAL.levers["forbidden"].options) == {*KINDS, *SPELLS} - {"end_turn"}
