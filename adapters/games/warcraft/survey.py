"""One side's state at one moment, in the game's own codes and numbers."""

from collections.abc import Mapping, Sequence

import attrs


@attrs.frozen(kw_only=True)
class Survey:
    """Counts are by code, and None is unknown."""

    race: str | None = None
    seconds: float | None = None
    night: bool | None = None
    gold: int | None = None
    lumber: int | None = None
    income: tuple[int, int] | None = None
    food_used: int | None = None
    food_cap: int | None = None
    workers: Mapping[str, int] = attrs.field(factory=dict)
    workforce: int = 0
    mines: Sequence[int | None] = ()
    free_mines: int = 0
    buildings: Mapping[str, int] = attrs.field(factory=dict)
    making: Mapping[str, int] = attrs.field(factory=dict)
    ready_in: Mapping[str, int] = attrs.field(factory=dict)
    food_coming: int = 0
    expanding: bool = False
    research: Mapping[str, int] = attrs.field(factory=dict)
    heroes: Mapping[str, int] = attrs.field(factory=dict)
    hero_health: int | None = None
    revivals: Mapping[str, int] = attrs.field(factory=dict)
    hero_coming: bool = False
    army: Mapping[str, int] = attrs.field(factory=dict)
    army_food: int = 0
    army_strength: int = 0
    army_health: int | None = None
    army_at: str | None = None
    led_to: str | None = None
    enemy_army: Mapping[str, int] = attrs.field(factory=dict)
    enemy_heroes: Mapping[str, int] = attrs.field(factory=dict)
    enemy_food: int = 0
    enemy_strength: int = 0
    enemy_seen: int | None = None
    enemy_base: Mapping[str, int] | None = None
    raiders: int = 0
    raid_at: str | None = None
    creeps: int = 0
    events: Sequence[str] = ()
    on_offer: Sequence[str] = ()
    to_keep: Sequence[str] = ()
