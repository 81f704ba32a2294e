"""Warcraft III's numbers for orders, as in `openwar3.orders`."""

from .sdk_gaps import not_in_sdk

_FIRST = 0xD0000

# fmt: off
_UNIT_ORDERS = {
    "smart": 0x03, "stop": 0x04, "attack": 0x0F, "move": 0x12, "patrol": 0x16, "hold": 0x19,
    "build": 0x1B, "harvest": 0x32, "returnresources": 0x34, "repair": 0x38,
}
_OTHER_ORDERS = {
    "getitem": 0x0D, "holdposition": 0x19, "revive": 0x47, "unload": 0x4F, "heal": 0x5F,
    "militia": 0x68, "militiaoff": 0x69, "townbellon": 0x72, "townbelloff": 0x73,
    "blizzard": 0x79, "holybolt": 0x7C, "thunderbolt": 0x7F, "thunderclap": 0x80,
    "waterelemental": 0x81, "purge": 0x8F, "chainlightning": 0x97, "mirrorimage": 0x9B,
    "spiritwolf": 0x9E, "windwalk": 0xA1, "entangle": 0xB3, "roar": 0xC4, "entanglingroots": 0xCB,
    "forceofnature": 0xD0, "manaburn": 0xD3, "raisedead": 0xE5, "deathcoil": 0xFE,
    "frostarmor": 0x101, "frostnova": 0x102,
}
_CONSTANTS = {
    "SMART": 0x03, "STOP": 0x04, "GETITEM": 0x0D, "ATTACK": 0x0F, "MOVE": 0x12, "HOLD": 0x19,
    "USESLOT1": 0x28, "HARVEST": 0x32, "RETURN_RESOURCES": 0x34, "REPAIR": 0x38, "REVIVE": 0x47,
    "MILITIA_ON": 0x68, "MILITIA_OFF": 0x69, "TOWNBELL_ON": 0x72, "TOWNBELL_OFF": 0x73,
    "ENTANGLE": 0xB3,
}
# fmt: on

ALIASES = {"stormbolt": "thunderbolt", "holylight": "holybolt"}
CONSTANTS = {
    **{name: _FIRST + number for name, number in _CONSTANTS.items()},
    "BUILD_STARTED": (_FIRST + 0x1B, _FIRST + 0x1C),
}
_IDS = {name: _FIRST + number for name, number in (_OTHER_ORDERS | _UNIT_ORDERS).items()}
_NAMES = {number: name for name, number in _IDS.items()}


def order_table() -> dict[str, int]:
    """The id of every order that is known here, by its lower-case name."""
    return dict(_IDS)


@not_in_sdk("ORDER as a table", "__getitem__", "get")
class _OrderIds(dict[str, int]):
    """Indexed, the orders that a simulated unit shows. Called, any order, as in the SDK."""

    def __call__(self, name_or_id: str | int) -> int:
        if isinstance(name_or_id, int):
            return name_or_id
        name = name_or_id.lower()
        return _IDS[ALIASES.get(name, name)]


@not_in_sdk("ORDER_NAME as a table", "__getitem__", "get")
class _OrderNames(dict[int, str]):
    """The inverse of `ORDER`. Called, it gives None for an unknown id."""

    def __call__(self, order_id: int) -> str | None:
        return _NAMES.get(order_id)


ORDER = _OrderIds({name: _IDS[name] for name in _UNIT_ORDERS})
ORDER_NAME = _OrderNames({number: name for name, number in ORDER.items()})
