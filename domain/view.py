"""Write facts as compact lines, in an order that does not depend on how they were gathered."""

from collections.abc import Sequence

from .errors import SetupError
from .frozen import Json, JsonObject
from .text import one_line

MAX_VIEW_CHARS = 64_000


def render_facts(facts: JsonObject, order: Sequence[str] = ()) -> str:
    """One line a fact: those named in *order* first, the rest by name.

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


def _render(value: Json, *, nested: bool = True) -> str:
    if isinstance(value, dict | list):
        if not value:
            return "none"
        if isinstance(value, dict):
            inner = ", ".join(f"{key} {_render(value[key])}" for key in sorted(value))
        else:
            inner = "; ".join(_render(item) for item in value)
        return f"({inner})" if nested else inner
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
