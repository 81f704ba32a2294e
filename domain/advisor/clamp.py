"""Bring any JSON value within a contract's limits, and report every change."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Literal, TypeAlias

from ..frozen import Json, freeze
from ..observation import Observation
from ..text import one_line, quote, shorten
from .declaration import Declaration
from .fields import (
    Allocation,
    Choice,
    Counts,
    Field,
    Notes,
    Number,
    Pick,
    Ranking,
    Text,
    apportion,
    vetoed_fields,
)
from .plan import WHOLE_REPLY, Correction, Fault, Plan, Reading
from .playbook import is_forbidden, listed, named, without

_Report: TypeAlias = Callable[[Fault, str], None]

_NUMERAL = re.compile(r"[+-]?[0-9]{1,30}(\.[0-9]{1,30})?")


def clamp(
    value: object, contract: Declaration, observation: Observation, *, forbids: bool = True
) -> Reading:
    """The plan nearest to *value*. A bad field is dropped and good ones stand. It never raises.

    Args:
        value: Any JSON value.
        contract: The limits that never change.
        observation: The limits of this moment.
        forbids: Whether the playbook's forbids apply.

    >>> from warcoach import Contract
    >>> contract = Contract(name="colony", fields={"tax": Number(range=(0, 1))})
    >>> clamp({"tax": 7}, contract, Observation()).plan
    {'tax': 1}
    """
    corrections: list[Correction] = []

    def reporter(field: str) -> _Report:
        return lambda kind, reason: corrections.append(Correction(field, kind, reason))

    if not isinstance(value, Mapping):
        reporter(WHOLE_REPLY)(Fault.WRONG_TYPE, f"expected an object, found {quote(value)}")
        return Reading(None, tuple(corrections))

    asked = _by_name(value, contract.fields, reporter, reporter(WHOLE_REPLY))
    asked = {
        name: given
        for name, given in asked.items()
        if not _left_to_rules(given, name, contract.fields[name], observation)
    }
    forbidden = contract.forbidden(observation) if forbids and asked else {}
    kept: dict[str, Json] = {}
    vetoed: dict[str, set[str]] = {}
    # Notes go first, since they may veto options of another field.
    for name in sorted(asked, key=lambda name: not isinstance(contract.fields[name], Notes)):
        field, report = contract.fields[name], reporter(name)
        given = _clamp_field(asked[name], name, field, observation, vetoed.get(name, ()), report)
        if given is not None and name in forbidden:
            given = _permitted(given, forbidden[name], report)
        if given is not None:
            kept[name] = given
            for target in vetoed_fields(field, contract.fields):
                vetoed.setdefault(target, set()).update(note.strip() for note in given)
    if not contract.advice_in(kept):
        # A reply that tried to say something, and failed, is not silence. One that was heard and
        # forbidden is, so that it withdraws the last plan.
        faults = [one for one in corrections if one.kind is not Fault.FORBIDDEN]
        lost = {one.field for one in faults if one.dropped}
        if not (contract.allows_silence or faults != corrections) or lost & {
            WHOLE_REPLY,
            *contract.advice_fields,
        }:
            reporter(WHOLE_REPLY)(Fault.NO_ADVICE, "no field holds usable advice")
            return Reading(None, tuple(corrections))
    plan = Plan({name: freeze(kept[name]) for name in contract.fields if name in kept})
    return Reading(plan, tuple(corrections))


def _left_to_rules(value: object, name: str, field: Field, observation: Observation) -> bool:
    """Without a schema, small models spell null in other ways."""
    if not field.optional:
        return value is None and isinstance(field, Text)  # A remark may always be left out.
    if isinstance(value, str) and value.strip().lower() in ("", "null", "none"):
        offered = field.offered(name, observation) if isinstance(field, Pick) else ()
        return match_name(value, offered) is None
    if isinstance(field, Allocation) and isinstance(value, Mapping):
        return all(part in field.parts and share is None for part, share in value.items())
    if isinstance(field, Counts) and isinstance(value, Mapping):
        return all(count is None for count in value.values())
    return value is None or (isinstance(value, list) and not value)


def _permitted(value: Json, banned: Collection[str] | Literal[True], report: _Report) -> Json:
    for one in listed(value) if banned is True else named(value):
        if is_forbidden(one, banned):
            what = quote(one) if isinstance(one, str) else "this field"
            report(Fault.FORBIDDEN, f"the playbook forbids {what} now")
    return without(value, banned)


def match_name(given: object, names: Collection[str]) -> str | None:
    """The name meant by *given*: itself, or the only one that differs in case or padding."""
    if not isinstance(given, str):
        return None
    if given in names:
        return given
    folded = given.strip().casefold()
    alike = [name for name in names if name.casefold() == folded]
    return alike[0] if len(alike) == 1 else None


def _by_name(
    given: Mapping[object, object],
    names: Collection[str],
    reporter: Callable[[str], _Report],
    report_unknown: _Report,
) -> dict[str, object]:
    found: dict[str, object] = {}
    repeated: list[str] = []
    for key, value in given.items():
        name = match_name(key, names)
        if name is None:
            report_unknown(Fault.UNKNOWN_FIELD, f"dropped the unknown field {quote(key)}")
            continue
        if key != name:
            reporter(name)(Fault.REFORMATTED, f"read the key {quote(key)} as {name!r}")
        if name in found and found[name] != value and name not in repeated:
            reporter(name)(Fault.CONFLICTING, f"{name!r} was given twice, with different values")
            repeated.append(name)
        found[name] = value
    return {name: value for name, value in found.items() if name not in repeated}


def _clamp_field(
    value: object,
    name: str,
    field: Field,
    observation: Observation,
    vetoed: Collection[str],
    report: _Report,
) -> Json:
    match field:
        case Choice():
            return _option(value, field.offered(name, observation), vetoed, report)
        case Ranking():
            offered = dict.fromkeys(field.offered(name, observation))
            return _list(
                value, field.at_most, lambda item: _option(item, offered, vetoed, report), report
            )
        case Counts():
            return _counts(value, field, field.offered(name, observation), vetoed, report)
        case Allocation():
            return _allocation(value, field, observation.totals.get(name), report)
        case Number():
            return _bounded(value, field, report)
        case Notes():
            return _list(value, field.at_most, lambda item: _note(item, field, report), report)
        case Text():
            return _text(value, field.max_length, report)


def _option(
    value: object, offered: Collection[str], vetoed: Collection[str], report: _Report
) -> str | None:
    # Options such as "1" and "2" come back without their quotes.
    spelt = str(value) if type(value) is int and abs(value) < 10**18 else value
    option = match_name(spelt, offered)
    if option is None:
        fault = Fault.NOT_OFFERED if isinstance(value, str) else Fault.WRONG_TYPE
        report(fault, f"{quote(value)} is not one of the options")
    elif option in vetoed:
        report(Fault.VETOED, f"{quote(option)} is vetoed by the plan's own notes")
        return None
    elif option != value:
        report(Fault.REFORMATTED, f"read {quote(value)} as {quote(option)}")
    return option


def _list(
    value: object, at_most: int, clamp_item: Callable[[object], str | None], report: _Report
) -> list[str] | None:
    items: Iterable[object] = value if isinstance(value, list | tuple) else [value]
    kept: list[str] = []
    for item in items:
        given = clamp_item(item)
        if given is None:
            continue
        if given in kept:
            report(Fault.DUPLICATE, f"{quote(given)} was named already")
        elif len(kept) == at_most:
            report(Fault.TOO_MANY, f"{quote(given)} is past the limit of {at_most}")
        else:
            kept.append(given)
    if kept and items is not value:
        report(Fault.REFORMATTED, f"read {quote(value)} as a list of one")
    return kept if kept or not items else None


def _counts(
    value: object, field: Counts, offered: Collection[str], vetoed: Collection[str], report: _Report
) -> dict[str, int] | None:
    asked: dict[str, set[int]] = {}
    for key, given in _pairs(value, report):
        if (option := _option(key, offered, (), report)) is None:
            continue
        if (number := _number(given, True, report, f"{option} ")) is None:
            continue
        count = int(max(0, min(number, field.max_count)))
        if count != number:
            reason = f"{option} {quote(number)} is outside 0 to {field.max_count}; now {count}"
            report(Fault.OUT_OF_RANGE, reason)
        # A count of 0 says the same as the veto.
        if not count or _option(option, offered, vetoed, report):
            asked.setdefault(option, set()).add(count)
    kept: dict[str, int] = {}
    for option, counts in asked.items():
        if len(counts) > 1:
            report(Fault.CONFLICTING, f"{quote(option)} was given twice, with different numbers")
        elif len(kept) == field.at_most:
            report(Fault.TOO_MANY, f"{quote(option)} is past the limit of {field.at_most}")
        else:
            [kept[option]] = counts
    return kept if kept or value in ([], {}) else None


def _pairs(value: object, report: _Report) -> Iterator[tuple[object, object]]:
    """Each option with its number, from an object, a list of objects or a list of pairs."""
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Mapping) and len(item) == 2 and _is_pair(item):
            [option] = (one for key, one in item.items() if key != "count")
            yield option, item["count"]
        elif isinstance(item, Mapping):
            yield from ((key, one) for key, one in item.items() if one is not None)
        elif isinstance(item, list | tuple) and len(item) == 2:
            yield item[0], item[1]
        else:
            report(Fault.WRONG_TYPE, f"expected an option with a number, found {quote(item)}")


def _is_pair(item: Mapping[object, object]) -> bool:
    """Without a schema, models call the option's key "code", "unit" and so on."""
    others = (one for key, one in item.items() if key != "count")
    return "count" in item and all(isinstance(one, str) for one in others)


def _text(value: object, max_length: int, report: _Report) -> str | None:
    if not isinstance(value, str):
        report(Fault.WRONG_TYPE, f"expected a text, found {quote(value)}")
        return None
    line = one_line(value)
    if line != value:
        report(Fault.REFORMATTED, "replaced line breaks and control characters with spaces")
    if len(line) > max_length:
        report(Fault.TOO_LONG, f"cut from {len(line)} characters to {max_length}")
    return shorten(line, max_length)


def _note(value: object, field: Notes, report: _Report) -> str | None:
    note = _text(value, field.max_length, report)
    if note is not None and not note.strip():
        report(Fault.WRONG_TYPE, "dropped an empty text")
        return None
    return note


def _number(value: object, whole: bool, report: _Report, label: str = "") -> int | float | None:
    number = value
    if isinstance(value, str) and (numeral := _NUMERAL.fullmatch(value.strip())):
        number = float(numeral[0]) if numeral[1] else int(numeral[0])
    if isinstance(number, float) and whole and number.is_integer():
        number = int(number)
    # A fraction is not rounded: 0.7 may mean a share, and 1 would then be wrong advice.
    if isinstance(number, bool) or not (
        isinstance(number, int)
        or (isinstance(number, float) and math.isfinite(number) and not whole)
    ):
        report(Fault.WRONG_TYPE, f"{label}{quote(value)} is not a {'whole ' * whole}number")
        return None
    if isinstance(value, str):
        report(Fault.REFORMATTED, f"read {label}{quote(value)} as a number")
    return number


def _bounded(value: object, field: Number, report: _Report) -> int | float | None:
    number = _number(value, field.whole, report)
    if number is None:
        return None
    low, high = field.range
    given = max(low, min(number, high))
    if given != number:
        report(Fault.OUT_OF_RANGE, f"{quote(number)} is outside {low} to {high}; now {given}")
    return int(given) if field.whole else given


def _allocation(
    value: object, field: Allocation, total: int | None, report: _Report
) -> dict[str, int] | None:
    if not isinstance(value, Mapping):
        report(Fault.WRONG_TYPE, f"expected an object of numbers, found {quote(value)}")
        return None
    given = _by_name(value, field.parts, lambda _: report, report)
    if missing := [part for part in field.parts if part not in given]:
        report(Fault.INCOMPLETE, f"no number for {', '.join(missing)}")
        return None
    numbers = {part: _number(given[part], True, report, f"{part} ") for part in field.parts}
    asked = {part: int(number) for part, number in numbers.items() if number is not None}
    if len(asked) < len(numbers):
        return None

    floors = field.floors(total)
    shares = {}
    for part, number in asked.items():
        low, high = floors[part], field.parts[part][1]
        shares[part] = max(low, min(number, high))
        if shares[part] != number:
            reason = f"{part} {quote(number)} is outside {low} to {high}; now {shares[part]}"
            report(Fault.OUT_OF_RANGE, reason)
    if total is None or sum(shares.values()) <= total:
        return shares
    shrunk = shrink(shares, floors, total)
    now = ", ".join(f"{part} {share}" for part, share in shrunk.items())
    report(
        Fault.OVER_TOTAL, f"{sum(shares.values())} is more than the {total} there are; now {now}"
    )
    return shrunk


def shrink(shares: Mapping[str, int], floors: Mapping[str, int], total: int) -> dict[str, int]:
    """Scale *shares* down to *total*. A part that would fall below its floor stays on it."""
    free = dict(shares)
    while True:
        whole = sum(free.values())
        pinned = [part for part, share in free.items() if share * total < floors[part] * whole]
        if not pinned:
            return {**floors, **apportion(free, total)}
        for part in pinned:
            del free[part]
            total -= floors[part]
