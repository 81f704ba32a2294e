"""Small battles, drawn as text: capitals fight small letters, and A acts first."""

import attrs

from warcoach.games.skirmish.battle import Battle, make_fighter
from warcoach.games.skirmish.dice import ScriptedDice
from warcoach.games.skirmish.grid import NAMES, STRIDE
from warcoach.games.skirmish.ground import LEGEND, Ground
from warcoach.games.skirmish.orders import Order
from warcoach.games.skirmish.position import Position
from warcoach.games.skirmish.scenario import Character, Magic, Melee, Ranged
from warcoach.games.skirmish.spells import SPELLS

SWORD = Melee(name="sword", bonus=5, damage="1d8+3", threat=19)
BOW = Ranged(name="bow", bonus=5, damage="1d8", multiplier=3, increment=100)
MAGIC = Magic(level=5, modifier=3, concentration=5, spells=dict.fromkeys(SPELLS, 1))


def scene(drawing, faces=(), under=None, **sheets):
    """Everyone has 50 hp, AC 16 and a sword, unless *sheets* says otherwise.

    Initiative is alphabetical, with A before a. *under* gives the ground beneath a fighter.
    """
    rows = drawing.split()
    fighters = [
        make_fighter(
            Character(
                **{"name": mark, "hp": 50, "armour": 6, "melee": SWORD, **sheets.get(mark, {})}
            ),
            int(mark.islower()),
            y * STRIDE + x,
        )
        for y, row in enumerate(rows)
        for x, mark in enumerate(row)
        if mark not in LEGEND
    ]
    fighters.sort(key=lambda fighter: (fighter.name.lower(), fighter.side))
    ground = Ground(
        ["".join(m if m in LEGEND else (under or {}).get(m, ".") for m in row) for row in rows]
    )
    return Battle(Position(ground, fighters), ScriptedDice(faces))


def do(battle, kind, **params):
    return battle.perform(Order(kind, **params)).reason


def why_not(battle, kind, **params):
    return battle.refusal(Order(kind, **params))


def who(battle, name):
    return battle.position.named(name)


def order_of_play(battle):
    return "".join(fighter.name for fighter in battle.position.fighters)


def snapshot(battle):
    """The whole state but the dice, as plain values."""
    position = battle.position
    return {
        "round": position.round,
        "rounds": battle.rounds,
        "turn": position.turn,
        "budget": attrs.asdict(position.budget),
        "cells": {NAMES[at]: cell._asdict() for at, cell in position.ground.cells.items()},
        "fighters": [attrs.asdict(fighter) for fighter in position.fighters],
    }
