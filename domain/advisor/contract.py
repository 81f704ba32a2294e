"""A plan, declared once. The prompt, the schema and the clamp all come from it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import attrs

from ..errors import SetupError, check_name, unknown_name
from ..frozen import FrozenDict, Json, JsonObject, freeze_object
from ..observation import Observation, word_for
from ..structuring import blaming, converted_by, structure, unstructure
from .clamp import clamp
from .conditions import FactPath, parse_condition
from .facts import Fact, FactChecker
from .fields import (
    Allocation,
    Choice,
    Counts,
    Field,
    Notes,
    Pick,
    Ranking,
    field_from,
)
from .limits import Limits
from .plan import Plan
from .playbook import Rule, advised_by, listed, named

# The fact in which an advisor shows the plan in force.
LAST_PLAN = "last_plan"
MAX_RULES = 200
_FIELD_NAME = re.compile(r"\w(?:[\w -]{0,62}\w)?")
_MISSPELT = 0.85


@attrs.frozen(kw_only=True)
class Example:
    """A worked example for the prompt: a moment, and the right reply to it.

    Args:
        facts: As in an `Observation`. Only those that matter need be there. Since TOML has no
            null, the text "unknown" stands for None.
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
        return Observation(_with_none(self.facts), self.options, self.totals, self.brief)


def _with_none(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _with_none(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_none(item) for item in value]
    return None if value == word_for(None) else value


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
class Contract(Limits):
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
        guide: How advice is carried out. Only a model that writes playbooks reads it.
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
    playbook_plays: bool = False
    facts: Mapping[str, Fact] = attrs.field(factory=dict)
    notes: str = ""
    guide: str = ""
    origin: str = attrs.field(default="", eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        _check_contract(self)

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

    def known_options(self, name: str) -> Sequence[str] | None:
        """All that a field can ever name, if its options or its labels say."""
        field = self.fields[name]
        if not isinstance(field, Pick) or not (field.options or field.labels):
            return None
        shown = (one for example in self.examples for one in example.options.get(name, ()))
        return list(dict.fromkeys([*field.options, *field.labels, *shown]))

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
        """The value of each entry of `watch`, and whether each rule that is a lesson holds."""
        values = [parse_condition(text).value(observation) for text in self.watch]
        lessons = () if self.playbook_plays else self.lessons
        return [*values, *(rule.holds(observation) for rule in lessons)]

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
        """The contract as plain JSON, which `from_dict` and `from_stored` read back."""
        fields = {name: {"kind": one.kind, **unstructure(one)} for name, one in self.fields.items()}
        rules = [
            {**unstructure(rule), "where": rule.place(number)}
            for number, rule in enumerate(self.playbook, 1)
        ]
        parts = {"fields": fields, "examples": unstructure(self.examples), "playbook": rules}
        own = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("origin"))
        whole = {**own, **parts, "facts": unstructure(self.facts)}
        # What is empty is left out, so that a stored study knows its contract again.
        for table in (whole, *rules):
            for key in {"facts", "notes", "guide", "about", "playbook_plays"} & table.keys():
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
            fitting = [one for one in parent.examples if not _example_problem(contract, one)]
            contract = attrs.evolve(contract, examples=fitting)
        return attrs.evolve(contract, playbook=rules) if rules else contract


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


def _check_contract(contract: Contract) -> None:
    if not contract.fields:
        raise SetupError("a contract needs at least one field, such as [fields.stance]")
    if len({name.casefold() for name in contract.fields}) < len(contract.fields):
        raise SetupError("two fields differ only in letter case")
    if contract.max_tokens < 1:
        raise SetupError(f"max_tokens must be 1 or more, not {contract.max_tokens}")
    if max(len(contract.playbook), len(contract.watch)) > MAX_RULES:
        raise SetupError(f"playbook and watch have at most {MAX_RULES} entries each")
    for name, field in contract.fields.items():
        _check_field(contract, name, field)
    if contract.playbook_plays and not contract.allows_silence:
        raise SetupError(
            "with playbook_plays a model may leave any field to the playbook, so give every field "
            "of advice optional = true"
        )
    for number, example in enumerate(contract.examples, 1):
        if problem := _example_problem(contract, example):
            raise SetupError(f"examples[{number}]: {problem}")
    brief = {"brief": Fact("text", words=list(contract.briefs))}
    checker = FactChecker({**brief, **contract.facts})
    for where, text, rule in _conditions(contract):
        with blaming(where):
            tree = parse_condition(text).tree
            if contract.facts:
                (checker.check_truth if rule else checker.kind_of)(tree)
            if rule:
                _check_rule(contract, rule)
    check_facts(contract, Observation(), strict=False)


def _example_problem(contract: Contract, example: Example) -> str | None:
    try:
        contract.check(example.observation)
    except SetupError as error:
        return str(error)
    faults = clamp(example.plan, contract, example.observation, forbids=False).corrections
    return f"its plan breaks the contract: {faults[0]}" if faults else None


def check_facts(contract: Contract, observation: Observation, *, strict: bool) -> None:
    """Refuse a condition on a misspelt fact, which would silently never hold.

    A fact is known if it is declared, or if *observation*, `view_order` or an example has it.
    Unless *strict*, an unknown one passes if it is like none of them, since a bot may add it later.
    """
    shown = (name for example in contract.examples for name in example.facts)
    given = [*contract.facts, *contract.view_order, *observation.facts, *shown, "brief"]
    known = dict.fromkeys(given)
    for where, text, _ in _conditions(contract):
        for path in parse_condition(text).facts:
            name = path[0]
            if name not in known and (strict or _is_misspelt(name.lower(), known)):
                raise SetupError(
                    f"{where}: {unknown_name('fact', name, known)} Text needs quotes, and a fact "
                    "that the game gives only at times must be declared under [facts]."
                )
            if name not in contract.facts:
                with blaming(where):
                    _check_key(contract, path)


def _is_misspelt(name: str, known: Collection[str]) -> bool:
    jumbled = any(sorted(name) == sorted(one) for one in known)
    return jumbled or bool(get_close_matches(name, known, 1, _MISSPELT))


def _check_key(contract: Contract, path: FactPath) -> None:
    """A table that has the same keys in every example is taken to have no others."""
    tables = [one.facts[path[0]] for one in contract.examples if path[0] in one.facts]
    if len(path) > 1 and len(tables) > 1 and all(isinstance(one, dict) for one in tables):
        keys = tables[0].keys()
        fixed = all(one.keys() == keys for one in tables)
        if fixed and path[1] not in keys and get_close_matches(path[1], keys, 1, 0.7):
            raise SetupError(unknown_name(f"key of {path[0]}", path[1], keys))


def _conditions(contract: Contract) -> Iterator[tuple[str, str, Rule | None]]:
    """Each condition with its place, and with its rule unless it is in `watch`."""
    for number, text in enumerate(contract.watch, 1):
        yield f"watch[{number}]", text, None
    for number, rule in enumerate(contract.playbook, 1):
        yield rule.where or f"playbook[{number}]", rule.when, rule


def _check_field(contract: Contract, name: str, field: Field) -> None:
    if not _FIELD_NAME.fullmatch(name):
        raise SetupError(f"the field name {name!r} must be 1 to 64 letters, digits, _ or -")
    if not isinstance(field, Field):
        raise SetupError(f"fields.{name} must be a Choice, Allocation or other kind of field")
    for key, what, others in (
        ("vetoes", "field with options", contract.fields_of(Pick)),
        ("like", "choice or ranking", contract.fields_of(Choice, Ranking)),
    ):
        if (other := getattr(field, key, None)) not in (None, *others):
            raise SetupError(f"fields.{name}.{key}: {unknown_name(what, other, others)}")


def _check_rule(contract: Contract, rule: Rule) -> None:
    for name, values in (*rule.advise.items(), *rule.forbid.items()):
        check_name("field", name, contract.fields)
        known = contract.known_options(name)
        for value in named(values):
            if known is not None and isinstance(value, str) and value not in known:
                raise SetupError(f"{name}: {unknown_name('option', value, known)}")
    for name, values in rule.forbid.items():
        if values is True:
            continue
        if not isinstance(contract.fields[name], Pick | Notes):
            raise SetupError(f"{name} can only be forbidden whole, as in {name} = true")
        if not (values and all(isinstance(one, str) for one in listed(values))):
            raise SetupError(f"forbid {name} with a list of texts, or with true for all of it")
    for name, value in rule.advise.items():
        _check_advice(contract, name, value)


def _check_advice(contract: Contract, name: str, value: Json) -> None:
    # Only what is on offer is given, so a rule may list more than a plan holds.
    field, pieces = contract.fields[name], [value]
    if isinstance(field, Ranking | Notes):
        pieces = [[item] for item in listed(value)]
    elif isinstance(field, Counts):
        if not (isinstance(value, dict) and value):
            raise SetupError(f"advise {name} with a table of numbers, as in {name} = {{ hut = 2 }}")
        pieces = [[pair] for pair in value.items()]
    now = Observation(options={name: [one for one in named(value) if isinstance(one, str)]})
    for piece in pieces:
        for fault in clamp({name: piece}, contract, now, forbids=False).corrections:
            if fault.field == name:
                raise SetupError(f"its advice breaks the contract: {fault}")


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

converted_by(Contract, Contract.from_stored, Contract.to_dict)
