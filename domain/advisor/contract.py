"""A plan, declared once. The prompt, the schema and the clamp all come from it."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import attrs

from ..errors import SetupError, unknown_name
from ..frozen import FrozenDict, Json, JsonObject, freeze_object
from ..observation import Observation
from ..structuring import converted_by, structure, unstructure
from .checks import blaming, check_contract, example_problem
from .clamp import clamp
from .conditions import parse_condition
from .declaration import field_from, merged_fields
from .fields import Allocation, Counts, Field, Pick, Ranking, Text, nullable, object_schema
from .playbook import Forbidden, Rule, advised_by, forbidden_by, is_forbidden, named

# The fact in which an advisor shows the plan in force.
LAST_PLAN = "last_plan"
_FOLDERS = re.compile(r".*[/\\]")


@attrs.frozen(kw_only=True)
class Example:
    """A worked example for the prompt: a moment, and the right reply to it.

    Args:
        facts: As in an `Observation`. Only those that matter need be there.
        plan: The reply. It must fit the contract. An optional field may be left out.
        options: As in an `Observation`.
        totals: As in an `Observation`.
        brief: With one, the example is shown only with that brief.
    """

    facts: JsonObject = attrs.field(converter=freeze_object)
    plan: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    options: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    totals: Mapping[str, int] = attrs.field(factory=dict)
    brief: str | None = None

    @property
    def observation(self) -> Observation:
        return Observation(self.facts, self.options, self.totals, self.brief)


def _frozen_fields(fields: Mapping[str, Field]) -> Mapping[str, Field]:
    whole = dict(fields)
    for name, field in fields.items():
        if isinstance(field, Counts) and isinstance(like := fields.get(field.like or ""), Pick):
            options = [*dict.fromkeys([*like.options, *field.options])]
            whole[name] = attrs.evolve(
                field, options=options, labels={**field.labels, **like.labels}
            )
    return FrozenDict(whole)


@attrs.frozen(kw_only=True)
class Contract:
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
        origin: The shipped name or the file that it was loaded from.
    """

    name: str
    fields: Mapping[str, Field] = attrs.field(converter=_frozen_fields)
    instructions: str = ""
    version: int = 1
    briefs: Mapping[str, str] = attrs.field(factory=dict)
    examples: Sequence[Example] = attrs.field(default=(), eq=tuple)
    view_order: Sequence[str] = attrs.field(default=(), eq=tuple)
    max_tokens: int = 400
    show_last_plan: bool = False
    watch: Sequence[str] = attrs.field(default=(), eq=tuple)
    playbook: Sequence[Rule] = attrs.field(default=(), eq=tuple)
    origin: str = attrs.field(default="", eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        check_contract(self)

    def fields_of(self, *kinds: type) -> list[str]:
        """The names of the fields of these kinds."""
        return [name for name, field in self.fields.items() if isinstance(field, kinds)]

    @cached_property
    def advice_fields(self) -> Sequence[str]:
        """The fields that rules can act on: all but texts, unless there is nothing else."""
        texts = self.fields_of(Text)
        return [name for name in self.fields if name not in texts] or texts

    @cached_property
    def allows_silence(self) -> bool:
        """Whether a reply may leave everything to the rules."""
        return all(self.fields[name].optional for name in self.advice_fields)

    @cached_property
    def lessons(self) -> Sequence[Rule]:
        """The rules that advise."""
        return [rule for rule in self.playbook if rule.advise]

    @property
    def has_heuristic(self) -> bool:
        """Whether the `heuristic` client has anything to say, if only silence."""
        return bool(self.lessons) or self.allows_silence

    @property
    def asks_on_change(self) -> bool:
        return bool(self.watch or self.lessons)

    def advice_in(self, plan: JsonObject) -> JsonObject:
        """What rules can act on. A plan with none of it is silence."""
        empty: Json = (None, "", [], {})
        return {name: plan[name] for name in self.advice_fields if plan.get(name) not in empty}

    def known_options(self, name: str) -> Sequence[str] | None:
        """All that a field can ever name, if its options or its labels say."""
        field = self.fields[name]
        if not isinstance(field, Pick) or not (field.options or field.labels):
            return None
        shown = (one for example in self.examples for one in example.options.get(name, ()))
        return list(dict.fromkeys([*field.options, *field.labels, *shown]))

    def forbidden(self, observation: Observation) -> Forbidden:
        """What the playbook forbids at this moment."""
        return forbidden_by(self.playbook, observation)

    def advised(self, observation: Observation) -> JsonObject:
        """What the playbook advises at this moment, within its limits."""
        advice = advised_by(self.lessons, self.fields, observation, self.forbidden(observation))
        return (advice and clamp(advice, self, observation).plan) or {}

    def watched(self, observation: Observation) -> Sequence[Json]:
        """The value of each entry of `watch`, and whether each rule that advises holds."""
        values = [parse_condition(text).value(observation) for text in self.watch]
        return [*values, *(rule.holds(observation) for rule in self.lessons)]

    def forbids(self, plan: JsonObject, observation: Observation) -> bool:
        return any(
            is_forbidden(value, banned)
            for name, banned in self.forbidden(observation).items()
            for value in named(plan.get(name, []))
        )

    def allowed(self, observation: Observation) -> tuple[Observation, Forbidden]:
        """The observation with the forbidden options taken out, and all that is forbidden."""
        options = dict(observation.options)
        for name, banned in (forbidden := self.forbidden(observation)).items():
            if isinstance(field := self.fields[name], Pick):
                offered = field.offered(name, observation)
                options[name] = [one for one in offered if not is_forbidden(one, banned)]
        return attrs.evolve(observation, options=options) if forbidden else observation, forbidden

    def schema(self, observation: Observation) -> JsonObject:
        """A JSON schema of what is legal at this moment. A field with no options is left out.

        Strict servers want every key, so an optional field is one that may be null. One that is
        forbidden keeps its key, as in the examples, or a small model loses its place in them.
        """
        now, forbidden = self.allowed(observation)
        properties = {}
        for name, field in self.fields.items():
            # A field of counts would add its own options back to those that are allowed.
            limited = isinstance(field, Counts) and name in forbidden
            schema = (attrs.evolve(field, options=()) if limited else field).schema(name, now)  # type: ignore[misc]
            if schema and forbidden.get(name) is not True:
                properties[name] = nullable(schema) if field.optional else schema
            elif name in forbidden and field.optional:
                properties[name] = {"type": "null"}
        return object_schema(properties)

    def fixed_schema(self, observation: Observation) -> JsonObject:
        """A schema that leaves the limits of the moment to the clamp, so that it stays the same.

        It changes only if *observation* offers what a field's own options leave out.
        """
        schema = self._widest_schema
        for name, offered in observation.options.items():
            field = self.fields.get(name)
            if isinstance(field, Pick) and field.options and set(offered) - set(field.options):
                wider = _widest(name, attrs.evolve(field, options=()))
                schema = object_schema({**schema["properties"], name: wider})
        return schema

    @cached_property
    def _widest_schema(self) -> JsonObject:
        return object_schema({name: _widest(name, field) for name, field in self.fields.items()})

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

    def check(self, observation: Observation) -> None:
        """Refuse a misspelt limit, which would silently limit nothing.

        Other names pass, since one observation may serve several contracts.
        """
        for what, given, known in (
            ("field in options", observation.options, self.fields_of(Pick)),
            ("field in totals", observation.totals, self.fields_of(Allocation)),
        ):
            missing = [name for name in known if name not in given]
            for name in given.keys() - self.fields.keys():
                if get_close_matches(name.lower(), missing, cutoff=0.8):
                    raise SetupError(unknown_name(what, name, known))
        if self.briefs and observation.brief and observation.brief not in self.briefs:
            raise SetupError(unknown_name("brief", observation.brief, self.briefs))

    def to_dict(self) -> JsonObject:
        """The contract as plain JSON, which `from_dict` reads back."""
        fields = {name: {"kind": one.kind, **unstructure(one)} for name, one in self.fields.items()}
        # A rule keeps the name of its file, but not the folders of this machine.
        rules = [
            {**unstructure(rule), "where": _FOLDERS.sub("", rule.where) or f"playbook[{number}]"}
            for number, rule in enumerate(self.playbook, 1)
        ]
        lists = {"fields": fields, "examples": unstructure(self.examples), "playbook": rules}
        own = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("origin"))
        return freeze_object({**own, **lists})

    @classmethod
    def from_dict(
        cls, data: JsonObject, source: str = "contract", parent: "Contract | None" = None
    ) -> "Contract":
        """Build a contract from parsed TOML. Errors start with *source*.

        With a *parent*, its keys replace the parent's, and its fields and rules add to them. An
        example of the parent's that no longer fits is left out.
        """
        own_examples = parent is None or "examples" in data
        if parent is not None:
            inherited = parent.to_dict()
            fields = merged_fields(inherited["fields"], data.get("fields", {}))
            data = {**inherited, "playbook": [], "examples": [], **data, "fields": fields}
        declared = attrs.asdict(structure(data, _Declaration, source), recurse=False)
        declared["fields"] = {
            name: field_from(table, f"{source}: fields.{name}")
            for name, table in declared["fields"].items()
        }
        rules = [*parent.playbook] if parent else []
        for number, rule in enumerate(declared.pop("playbook"), 1):
            rules.append(attrs.evolve(rule, where=rule.where or f"{source}: playbook[{number}]"))
        with blaming(source):
            contract = cls(**declared)
        if parent is not None and not own_examples:
            fitting = [one for one in parent.examples if not example_problem(contract, one)]
            contract = attrs.evolve(contract, examples=fitting)
        return attrs.evolve(contract, playbook=rules) if rules else contract


def _widest(name: str, field: Field) -> JsonObject:
    """All that *field* may hold at any moment."""
    schema: JsonObject
    if isinstance(field, Pick):
        schema = {"type": "string", **({"enum": list(field.options)} if field.options else {})}
        if isinstance(field, Ranking):
            lengths = {"minItems": field.at_least, "maxItems": field.at_most}
            schema = {"type": "array", "items": schema, **lengths}
        elif isinstance(field, Counts):
            schema = field.pairs_schema(schema)
    elif isinstance(field, Allocation):  # A small total wins over the minimums.
        parts = field.parts.items()
        schema = object_schema(
            {part: {"type": "integer", "minimum": 0, "maximum": high} for part, (_, high) in parts}
        )
    else:
        schema = field.schema(name, Observation())
    return nullable(schema) if field.optional else schema


# A contract as it is written: its fields are still plain tables, told apart by their kind.
_Declaration: Any = attrs.make_class(
    "_Declaration",
    {
        field.name: attrs.field(
            default=field.default,
            type=Mapping[str, JsonObject] if field.name == "fields" else field.type,
        )
        for field in attrs.fields(Contract)
        if field.name != "origin"
    },
    kw_only=True,
)

converted_by(Contract, Contract.from_dict, Contract.to_dict)
