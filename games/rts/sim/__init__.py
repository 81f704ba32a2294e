"""The simulation itself: the whole truth of a match, and the rules that change it.

A unit costs nothing until the tick it asked to be woken on. In that tick every woken unit first
walks, then all of them decide, and only then do blows and spells land. So nobody gains from
being early in a list.
"""
