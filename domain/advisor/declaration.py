"""The keys of a contract, and what they let a plan hold at a given moment."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property

import attrs

from ..errors import SetupError, unknown_name
from ..frozen import FrozenDict, Json, JsonObject, freeze_object
from ..observation import Observation, word_for
from .facts import Fact
from .fields import Allocation, Counts, Field, Pick, Text, nullable, object_schema, widest_schema
from .playbook import Forbidden, Rule, Suggestion, forbidden_by, is_forbidden, without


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
class Declaration:
    """A contract as it is written, before it is checked. `Contract` explains each key."""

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
    suggestions: Sequence[Suggestion] = attrs.field(default=(), eq=tuple)

    @cached_property
    def lessons(self) -> Sequence[Rule]:
        """The rules that advise."""
        return [rule for rule in self.playbook if rule.advise]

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

    def known_options(self, name: str) -> Sequence[str] | None:
        """All that a field can ever name, if its options or its labels say."""
        field = self.fields[name]
        if not isinstance(field, Pick) or not (field.options or field.labels):
            return None
        shown = (one for example in self.examples for one in example.options.get(name, ()))
        return list(dict.fromkeys([*field.options, *field.labels, *shown]))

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

    def advice_in(self, plan: JsonObject) -> JsonObject:
        """What rules can act on. A plan with none of it is silence."""
        empty: Json = (None, "", [], {})
        return {name: plan[name] for name in self.advice_fields if plan.get(name) not in empty}

    def forbidden(self, observation: Observation) -> Forbidden:
        """What the playbook forbids at this moment."""
        return forbidden_by(self.playbook, observation)

    def permitted(self, plan: JsonObject, observation: Observation) -> JsonObject:
        """*plan* less what the playbook forbids at this moment."""
        left = dict(plan)
        for name, banned in self.forbidden(observation).items():
            if name in self.advice_in(left):
                left[name] = without(left[name], banned)
        return {name: value for name, value in left.items() if value is not None}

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
            if isinstance(field, Counts) and name in forbidden:
                schema = attrs.evolve(field, options=()).schema(name, now)
            else:
                schema = field.schema(name, now)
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
                wider = widest_schema(name, attrs.evolve(field, options=()))
                schema = object_schema({**schema["properties"], name: wider})
        return schema

    @cached_property
    def _widest_schema(self) -> JsonObject:
        return object_schema(
            {name: widest_schema(name, field) for name, field in self.fields.items()}
        )
