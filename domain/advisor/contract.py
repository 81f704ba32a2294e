"""A plan, declared once. The prompt, the schema and the clamp all come from it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import attrs

from ..errors import SetupError
from ..frozen import Json, JsonObject, freeze_object
from ..observation import Observation
from ..structuring import blaming, converted_by, structure, unstructure
from .checks import check_contract, example_problem
from .clamp import clamp
from .conditions import parse_condition
from .declaration import Declaration
from .fields import Choice, Counts, Pick, field_to_dict
from .plan import Plan
from .playbook import advised_by, named

# The fact in which an advisor shows the plan in force.
LAST_PLAN = "last_plan"
_STORED_IF_GIVEN = {"facts", "notes", "guide", "suggestions", "about", "playbook_plays"}


@attrs.frozen(kw_only=True)
class Contract(Declaration):
    """What a model may advise, what it is told, and when it is asked.

    Args:
        name: For logs and replays.
        fields: The keys of a plan, in the order that the model writes them.
        instructions: The start of the prompt.
        version: Raise it when the wording changes. Replays record it.
        briefs: Optional parts of the prompt, of which an observation picks one.
        examples: Worked examples.
        view_order: The facts that come first in the view. The rest follow by name.
        max_tokens: The longest reply.
        show_last_plan: Whether the view has the plan in force, and what became of each field.
        watch: Conditions and facts whose change is a reason to ask.
        playbook: Rules that advise or forbid something while their condition holds.
        playbook_plays: Whether the playbook goes on playing when a model is asked too. The model
            then only overrides it. Otherwise its rules are lessons, which the model may follow.
        facts: What the game's facts can be. A condition that asks anything else is refused.
        notes: What is known of this bot, for the prompt. `learn` writes them.
        guide: How advice is carried out. A model reads it to write a playbook, or to override one.
        suggestions: Rules that have helped other bots, which `learn` tries first. Only it checks
            them, so that one which no longer fits stops no match.
        origin: The shipped name or the file that it was loaded from.
    """

    origin: str = attrs.field(default="", eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        check_contract(self)

    @property
    def has_heuristic(self) -> bool:
        """Whether the `heuristic` client has anything to say, if only silence."""
        return bool(self.lessons) or self.allows_silence

    @property
    def asks_on_change(self) -> bool:
        return bool(self.watch or self.lessons)

    def advised(self, observation: Observation) -> JsonObject:
        """What the playbook advises at this moment, within its limits."""
        advice = advised_by(self.lessons, self.fields, observation, self.forbidden(observation))
        return (advice and clamp(advice, self, observation).plan) or {}

    def overridden(self, advice: JsonObject, plan: JsonObject) -> Plan | None:
        """The playbook's *advice*, with each field that a model's *plan* sets in its place.

        Counts are joined by option. If that makes too many, the playbook's last ones go.
        """
        joined = {**advice, **self.advice_in(plan)}
        for name in self.advice_in(plan).keys() & advice.keys():
            if isinstance(field := self.fields[name], Counts):
                counts = {**advice[name], **plan[name]}
                spare = [one for one in counts if one not in plan[name]]
                gone = spare[field.at_most - len(plan[name]) :]
                joined[name] = {one: count for one, count in counts.items() if one not in gone}
        # Both were within their limits, but the notes of one may veto an option of the other.
        offered = {name: named(joined[name]) for name in self.fields_of(Pick) if name in joined}
        remarks = {name: text for name, text in plan.items() if name not in self.advice_fields}
        return clamp(joined | remarks, self, Observation(options=offered), forbids=False).plan

    def watched(self, observation: Observation) -> Sequence[Json]:
        """The value of each entry of `watch`, and whether each rule that is a lesson holds.

        Of a playbook that plays, only its choices are watched. The model may then object to a new
        one, or withdraw an override that would hide it.
        """
        values = [parse_condition(text).value(observation) for text in self.watch]
        if not self.playbook_plays:
            return [*values, *(rule.holds(observation) for rule in self.lessons)]
        advised, choices = self.advised(observation), self.fields_of(Choice)
        given = (pair for rule in self.lessons for pair in rule.advise.items())
        return [*values, *(advised.get(name) == one for name, one in given if name in choices)]

    def with_strategy(self, strategy: str) -> "Contract":
        """Without the forbids that yield to a strategy, if there is one."""
        if not (strategy.strip() and any(rule.yields_to_strategy for rule in self.playbook)):
            return self
        kept = [
            attrs.evolve(rule, forbid={}) if rule.yields_to_strategy else rule
            for rule in self.playbook
            if rule.advise or not rule.yields_to_strategy
        ]
        return attrs.evolve(self, playbook=kept)

    def to_dict(self) -> JsonObject:
        """The contract as plain JSON, which `from_dict` and `from_stored` read back."""
        fields = {name: field_to_dict(one) for name, one in self.fields.items()}
        rules = [
            {**unstructure(rule), "where": rule.place(number)}
            for number, rule in enumerate(self.playbook, 1)
        ]
        parts = {"fields": fields, "examples": unstructure(self.examples), "playbook": rules}
        own = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("origin"))
        whole = {**own, **parts, "facts": unstructure(self.facts)}
        whole["suggestions"] = [
            {"group": one.group, "rules": [*map(_without_blanks, unstructure(one.rules))]}
            for one in self.suggestions
        ]
        # What is empty is left out, so that a stored study knows its contract again.
        for table in (whole, *rules):
            for key in _STORED_IF_GIVEN & table.keys():
                if not table[key]:
                    del table[key]
        return freeze_object(whole)

    @classmethod
    def from_stored(cls, data: JsonObject, source: str = "contract") -> "Contract":
        """A contract from a replay or a study. A condition that is now refused always holds."""
        stored = dict(data)
        with suppress(TypeError, KeyError):  # Reading it says what is wrong.
            stored["watch"] = [_readable(text) for text in data["watch"]]
            stored["playbook"] = [
                {**one, "when": _readable(one["when"])} for one in data["playbook"]
            ]
        return cls.from_dict(stored, source)

    @classmethod
    def from_dict(
        cls, data: JsonObject, source: str = "contract", parent: "Contract | None" = None
    ) -> "Contract":
        """Build a contract from parsed TOML. Errors start with *source*.

        With a *parent*, its keys replace the parent's, and its fields, facts and rules add to them.
        An example of the parent's that no longer fits is left out.
        """
        own_examples = parent is None or "examples" in data
        if parent is not None:
            inherited = parent.to_dict()
            fields = _merged(inherited["fields"], data.get("fields", {}))
            facts = _merged(inherited.get("facts", {}), data.get("facts", {}))
            data = {**inherited, "playbook": [], "examples": [], **data}
            data = {**data, "fields": fields, "facts": facts}
        declared = attrs.asdict(structure(data, Declaration, source), recurse=False)
        rules = [*parent.playbook] if parent else []
        for number, rule in enumerate(declared.pop("playbook"), 1):
            rules.append(attrs.evolve(rule, where=rule.where or f"{source}: playbook[{number}]"))
        with blaming(source):
            contract = cls(**declared)
        if parent is not None and not own_examples:
            fitting = [one for one in parent.examples if not example_problem(contract, one)]
            contract = attrs.evolve(contract, examples=fitting)
        return attrs.evolve(contract, playbook=rules) if rules else contract


def _without_blanks(table: JsonObject) -> JsonObject:
    return {key: value for key, value in table.items() if value}


def _readable(condition: str) -> str:
    try:
        parse_condition(condition)
    except SetupError:
        return "true"
    return condition


def _merged(parent: Mapping[str, JsonObject], child: Json) -> Json:
    """The child's fields or facts come after the parent's. One of the same name changes only its
    keys, and a fact's words are added to. `false` removes one.

    >>> _merged({"a": {"kind": "text", "max_length": 9}}, {"a": {"about": "Why."}})
    {'a': {'kind': 'text', 'max_length': 9, 'about': 'Why.'}}
    """
    if not isinstance(child, Mapping):
        return child  # Reading it says what is wrong.
    fields: dict[str, Json] = dict(parent)
    for name, table in child.items():
        if table is False and fields.pop(name, None):
            continue
        old = parent.get(name, {})
        same_kind = isinstance(table, Mapping) and table.get("kind") in (None, old.get("kind"))
        fields[name] = {**old, **table} if same_kind else table
        for key in ("words", "also") if same_kind else ():
            if isinstance(table.get(key), list):
                fields[name][key] = [*old.get(key, ()), *table[key]]
    return fields


converted_by(Contract, Contract.from_stored, Contract.to_dict)
