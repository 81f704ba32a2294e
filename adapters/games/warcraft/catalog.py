"""The short names under which a model sees units, buildings and research."""

# fmt: off
NAME = {
    # Human
    "hpea": "peasant", "hmil": "militia", "htow": "town hall", "hkee": "keep", "hcas": "castle",
    "hhou": "farm", "hbar": "barracks", "halt": "altar of kings", "hlum": "lumber mill",
    "hbla": "blacksmith", "hars": "sanctum", "harm": "workshop", "hwtw": "scout tower",
    "hgtw": "guard tower", "hfoo": "footman", "hrif": "rifleman", "hkni": "knight",
    "hmtm": "mortar team", "hmpr": "priest", "Hamg": "archmage", "Hmkg": "mountain king",
    "Hpal": "paladin", "Rhme": "swords", "Rhra": "gunpowder", "Rhar": "plating", "Rhla": "leather",
    "Rhlh": "harvesting",
    # Orc
    "opeo": "peon", "ogre": "great hall", "ostr": "stronghold", "ofrt": "fortress",
    "otrb": "burrow", "obar": "orc barracks", "oalt": "altar of storms", "ofor": "war mill",
    "osld": "spirit lodge", "otto": "totem", "owtw": "watch tower", "ogru": "grunt",
    "ohun": "headhunter", "otau": "tauren", "ocat": "demolisher", "oshm": "shaman",
    "Obla": "blademaster", "Ofar": "far seer", "Rome": "melee weapons", "Rora": "ranged weapons",
    "Roar": "steel armor",
    # Undead
    "uaco": "acolyte", "unpl": "necropolis", "unp1": "halls of the dead", "unp2": "citadel",
    "uzig": "ziggurat", "usep": "crypt", "uaod": "altar of darkness", "ugrv": "graveyard",
    "utod": "temple", "uslh": "slaughterhouse", "uzg1": "spirit tower", "ugol": "haunted mine",
    "ugho": "ghoul", "ucry": "fiend", "uabo": "abomination", "umtw": "meat wagon",
    "unec": "necromancer", "Udea": "death knight", "Ulic": "lich", "Rume": "unholy strength",
    "Rura": "creature attack", "Ruar": "unholy armor", "Rucr": "carapace",
    # Night elf
    "ewsp": "wisp", "etol": "tree of life", "etoa": "tree of ages", "etoe": "tree of eternity",
    "emow": "moon well", "eaom": "ancient of war", "eate": "altar of elders",
    "edob": "hunters hall", "eaoe": "ancient of lore", "eden": "ancient of wonders",
    "etrp": "protector", "egol": "entangled mine", "esen": "huntress", "earc": "archer",
    "emtg": "giant", "ebal": "glaive thrower", "edoc": "druid", "Edem": "demon hunter",
    "Ekee": "keeper", "Resm": "moon strength", "Resw": "wild strength", "Rema": "moon armor",
    "Rerh": "hides",
}
# fmt: on
