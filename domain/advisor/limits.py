"""What a plan may hold at a given moment: the part of a contract that a clamp and a schema need."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs

from ..frozen import Json, JsonObject
from ..observation import Observation
from .fields import Counts, Field, Pick, Text, nullable, object_schema, widest_schema
from .playbook import Forbidden, Rule, forbidden_by, is_forbidden, without


class Limits:
    """The *fields* of a plan, and the *playbook* that forbids some of their values."""

    fields: Mapping[str, Field]
    playbook: Sequence[Rule]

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
