"""What the game shows the model, which is the only input of a prompt, and its facts as text."""

from collections.abc import Iterable, Mapping, Sequence

import attrs

from .errors import SetupError
from .frozen import FrozenDict, FrozenList, Json, JsonObject, freeze_facts, freeze_object
from .text import one_line, quote

MAX_VIEW_CHARS = 64_000


def _freeze_options(options: Mapping[str, Iterable[str]]) -> Mapping[str, Sequence[str]]:
    frozen = freeze_facts(options)
    for name, offered in frozen.items():
        if not isinstance(offered, list) or not all(isinstance(one, str) for one in offered):
            raise SetupError(f"options[{name!r}] must be a list of texts, such as ['a', 'b']")
    return FrozenDict({name: FrozenList(dict.fromkeys(all_)) for name, all_ in frozen.items()})


def _freeze_totals(totals: Mapping[str, int]) -> Mapping[str, int]:
    frozen = freeze_object(totals)
    for name, total in frozen.items():
        if type(total) not in (int, float) or total < 0 or total != int(total):
            raise SetupError(
                f"totals[{name!r}] must be a whole number, 0 or more, not {quote(total)}"
            )
    return FrozenDict({name: int(total) for name, total in frozen.items()})


@attrs.frozen
class Observation:
    """A frozen copy of what one side knows at one moment.

    Args:
        facts: JSON-like values, numpy's, enum members, dataclasses, attrs instances and named
            tuples. A member shows its text, or else its name. A record shows its fields by name.
        options: What each choice or ranking may name now.
        totals: What each allocation may sum to.
        brief: Picks one of the contract's briefs.
    """

    facts: JsonObject = attrs.field(factory=dict, converter=freeze_facts)
    options: Mapping[str, Sequence[str]] = attrs.field(factory=dict, converter=_freeze_options)
    totals: Mapping[str, int] = attrs.field(factory=dict, converter=_freeze_totals)
    brief: str | None = None

    def with_facts(self, facts: JsonObject) -> "Observation":
        """A copy with *facts* added. They replace any of the same name."""
        return attrs.evolve(self, facts={**self.facts, **facts}) if facts else self


def render_facts(facts: JsonObject, order: Sequence[str] = ()) -> str:
    """One line a fact: those named in *order* first, the rest by name.

    So the text does not depend on the order in which the facts were gathered.

    >>> print(render_facts({"stock": {"wood": 35, "ore": 4}, "alarm": False}))
    alarm: no
    stock: ore 4, wood 35
    """
    names = [name for name in order if name in facts] + sorted(facts.keys() - set(order))
    view = "\n".join(one_line(f"{name}: {_render(facts[name], nested=False)}") for name in names)
    if len(view) > MAX_VIEW_CHARS:
        raise SetupError(
            f"the facts take {len(view):,} characters and the limit is {MAX_VIEW_CHARS:,}; "
            "summarise long lists"
        )
    return view


def word_for(value: Json) -> str | None:
    """What the view shows for a value that is unknown, true, false or empty."""
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if isinstance(value, (dict, list)) and not value else None


def _render(value: Json, *, nested: bool = True) -> str:
    if word := word_for(value):
        return word
    if isinstance(value, dict | list):
        if isinstance(value, dict):
            inner = ", ".join(f"{key} {_render(value[key])}" for key in sorted(value))
        else:
            inner = "; ".join(_render(item) for item in value)
        return f"({inner})" if nested else inner
    if isinstance(value, int) and value.bit_length() > 10_000:  # Python would refuse to write it.
        raise SetupError("a fact is a number of thousands of digits")
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
