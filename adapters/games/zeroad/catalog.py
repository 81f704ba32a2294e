"""The codes of the contract, and what each means to the engine. Prices come from the engine."""

RESOURCES = ("food", "wood", "stone", "metal")

INFANTRY = ("melee", "ranged")
SOLDIERS = (*INFANTRY, "cavalry")
WORKERS = ("woman", *INFANTRY)
UNITS = ("woman", *SOLDIERS, "ram")
FIGHTERS = (*SOLDIERS, "ram", "siege", "elite")
FORTIFIED = ("centre", "fortress", "tower")

# The last part of each template's name.
BUILDINGS = {
    "house": "house",
    "field": "field",
    "storehouse": "storehouse",
    "farmstead": "farmstead",
    "barracks": "barracks",
    "tower": "defense_tower",
    "forge": "forge",
    "market": "market",
    "arsenal": "arsenal",
}

# A code stands for each level in turn.
RESEARCH = {
    "town": ["phase_town"],
    "city": ["phase_city"],
    "axes": ["gather_lumbering_ironaxes", "gather_lumbering_strongeraxes"],
    "plows": ["gather_farming_plows", "gather_farming_training"],
    "baskets": ["gather_capacity_basket"],
    "weapons": [f"soldier_attack_{kind}_0{level}" for kind in INFANTRY for level in (1, 2)],
    "armour": [
        f"soldier_resistance_{kind}_0{level}" for kind in ("hack", "pierce") for level in (1, 2)
    ],
}

CODES = (*UNITS, *BUILDINGS, *RESEARCH)

# A thing has the first code whose classes it has, in the engine's notation.
_CLASSES = {
    "woman": "FemaleCitizen",
    "ram": "Ram",
    "siege": "Siege",
    "elite": "Champion Hero",
    "cavalry": "Cavalry",
    "melee": "Infantry+Melee",
    "ranged": "Infantry+Ranged",
    "civilian": "Unit",
    "centre": "CivCentre",
    "fortress": "Fortress",
    **{code: code.title() for code in BUILDINGS},
    "building": "Structure",
}

FOR_THE_BRIDGE = {
    "classes": _CLASSES,
    "units": UNITS,
    "buildings": BUILDINGS,
    "research": RESEARCH,
    "makers": ("centre", "barracks", "arsenal", "storehouse", "farmstead", "forge", *WORKERS),
}
