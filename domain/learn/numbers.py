"""The numbers in a playbook: its thresholds, its counts, and its number and allocation fields."""

import re
from collections.abc import Callable, Sequence

import attrs

from ..advisor.clamp import clamp
from ..advisor.conditions import MAX_CHARS
from ..advisor.contract import Contract
from ..advisor.fields import Allocation, Counts, Number
from ..advisor.playbook import Rule
from ..frozen import Json, JsonObject
from ..observation import Observation
from .candidates import usual_total
from .optimizer import Range

# Text in quotes is matched only in order to pass over it.
_THRESHOLD = re.compile(r"""'[^']*'|"[^"]*"|([<>]=? *)(-?\d+(?:\.\d+)?)(?![\w.])""")
_NEAR = 3  # A threshold or a count is sought from a third to three times.
_WIDE = 100  # A field that ranges over this ratio is searched by ratio.


@attrs.frozen
class Numbers:
    """The numbers of some *rules*, for the optimizer. *views* show the totals to share out."""

    rules: Sequence[Rule]
    contract: Contract
    views: Sequence[Observation]

    def ranges(self) -> list[Range]:
        """Those of the last rule come first."""
        found = list[Range]()
        self._changed(lambda one: found.append(one) or one.start)  # type: ignore[func-returns-value]
        return found

    def with_values(self, values: Sequence[float]) -> list[Rule]:
        """The rules, with these values for the first of the `ranges`."""
        given = iter(values)
        return self._changed(lambda one: next(given, one.start))

    def _changed(self, value_for: Callable[[Range], float]) -> list[Rule]:
        def threshold(found: re.Match[str]) -> str:
            if not (found[2] and float(found[2])):
                return found[0]
            number = float(found[2]) if "." in found[2] else int(found[2])
            return f"{found[1]}{value_for(Range.around(number, _NEAR))}"

        def changed(rule: Rule) -> Rule:
            advice = {key: self._advice(key, one, value_for) for key, one in rule.advise.items()}
            when = _THRESHOLD.sub(threshold, rule.when)
            return attrs.evolve(
                rule, advise=advice, when=when if len(when) <= MAX_CHARS else rule.when
            )

        return [*map(changed, self.rules[::-1])][::-1]

    def _advice(self, name: str, value: Json, value_for: Callable[[Range], float]) -> Json:
        match field := self.contract.fields[name]:
            case Number(range=(low, high)):
                return value_for(Range(value, low, high, field.whole, 0 < _WIDE * low < high))
            case Counts():
                return {
                    option: count and value_for(Range.around(count, _NEAR, field.max_count))
                    for option, count in value.items()
                }
            case Allocation():
                total = usual_total(name, field, self.views)
                parts = {
                    part: value_for(
                        Range(value.get(part, low), low, max(low, min(high, total)), True)
                    )
                    for part, (low, high) in field.parts.items()
                }
                # Written as it will be played, if the total never changes.
                is_fixed = {view.totals.get(name) for view in self.views} == {total}
                now = Observation(totals={name: total} if is_fixed else {})
                plan: JsonObject = (
                    clamp({name: parts}, self.contract, now, forbids=False).plan or {}
                )
                return plan.get(name, parts)
        return value
