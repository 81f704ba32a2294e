"""Who may give each unit orders. A unit has one owner at a time."""

from collections.abc import Iterable
from enum import Enum, auto

from .....games.rts import UNITS, Handle, Unit


class Owner(Enum):
    ECONOMY = auto()
    CONSTRUCTION = auto()
    SCOUTING = auto()
    ARMY = auto()
    REFLEXES = auto()


_BY_BIRTH = {code: Owner.ECONOMY if kind.is_worker else Owner.ARMY for code, kind in UNITS.items()}


class Roster:
    """Workers belong to the economy and the rest to the army, unless a layer has claimed them."""

    def __init__(self) -> None:
        self._claims: dict[Handle, Owner] = {}

    def owned_by(self, owner: Owner, units: Iterable[Unit]) -> list[Unit]:
        claim = self._claims.get
        return [u for u in units if (claim(u.handle) or _BY_BIRTH[u.type]) is owner]

    def not_owned_by(self, owners: tuple[Owner, ...], units: Iterable[Unit]) -> list[Unit]:
        claim = self._claims.get
        return [u for u in units if (claim(u.handle) or _BY_BIRTH[u.type]) not in owners]

    def claim(self, unit: Unit, owner: Owner) -> None:
        self._claims[unit.handle] = owner

    def release(self, handle: Handle) -> None:
        self._claims.pop(handle, None)
