"""A plan, declared once. The prompt, the schema and the clamp all come from it."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import attrs

from ..errors import SetupError, unknown_name
from ..frozen import FrozenDict, JsonObject, freeze_object
from ..observation import Observation
from ..structuring import structure, unstructure
from .clamp import clamp
from .fields import KINDS, Allocation, Choice, Field, Notes, Ranking, Text, object_schema

_FIELD_NAME = re.compile(r"\w(?:[\w -]{0,62}\w)?")


@attrs.frozen(kw_only=True)
class Example:
    """A worked example. One with a *brief* is shown only with that brief."""

    facts: JsonObject = attrs.field(converter=freeze_object)
    plan: JsonObject = attrs.field(converter=freeze_object)
    options: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    totals: Mapping[str, int] = attrs.field(factory=dict)
    brief: str | None = None

    @property
    def observation(self) -> Observation:
        return Observation(self.facts, self.options, self.totals, self.brief)


def _frozen_fields(fields: Mapping[str, Field]) -> Mapping[str, Field]:
    return FrozenDict(fields)


@attrs.frozen(kw_only=True)
class Contract:
    """What a model may advise, and what it is told.

    *briefs* are optional parts of the prompt, of which an observation picks one. *view_order*
    names the facts that come first in the view. Raise *version* when the wording changes.
    """

    name: str
    fields: Mapping[str, Field] = attrs.field(converter=_frozen_fields)
    instructions: str = ""
    version: int = 1
    briefs: Mapping[str, str] = attrs.field(factory=dict)
    examples: Sequence[Example] = ()
    view_order: Sequence[str] = ()
    max_tokens: int = 400

    def __attrs_post_init__(self) -> None:
        if not self.fields:
            raise SetupError("a contract needs at least one field, such as [fields.stance]")
        if len({name.casefold() for name in self.fields}) < len(self.fields):
            raise SetupError("two fields differ only in letter case")
        if self.max_tokens < 1:
            raise SetupError(f"max_tokens must be 1 or more, not {self.max_tokens}")
        for name, field in self.fields.items():
            self._check_field(name, field)
        for number, example in enumerate(self.examples, 1):
            try:
                self.check(example.observation)
                if faults := clamp(example.plan, self, example.observation).corrections:
                    raise SetupError(f"its plan breaks the contract: {faults[0]}")
            except SetupError as error:
                raise SetupError(f"examples[{number}]: {error}") from None

    def _check_field(self, name: str, field: Field) -> None:
        if not _FIELD_NAME.fullmatch(name):
            raise SetupError(f"the field name {name!r} must be 1 to 64 letters, digits, _ or -")
        if not isinstance(field, Field):
            raise SetupError(f"fields.{name} must be a Choice, Allocation or other kind of field")
        picks = self._named(Choice, Ranking)
        if isinstance(field, Notes) and field.vetoes is not None and field.vetoes not in picks:
            problem = unknown_name("choice or ranking", field.vetoes, picks)
            raise SetupError(f"fields.{name}.vetoes: {problem}")

    def _named(self, *kinds: type) -> list[str]:
        return [name for name, field in self.fields.items() if isinstance(field, kinds)]

    @property
    def advice_fields(self) -> Sequence[str]:
        """The fields that rules can act on. A reply with none of them is no plan."""
        texts = self._named(Text)
        return [name for name in self.fields if name not in texts] or texts

    def check(self, observation: Observation) -> None:
        """Refuse a misspelt limit, which would silently limit nothing.

        Other names pass, since one observation may serve several contracts.
        """
        for what, given, known in (
            ("field in options", observation.options, self._named(Choice, Ranking)),
            ("field in totals", observation.totals, self._named(Allocation)),
        ):
            missing = [name for name in known if name not in given]
            for name in given.keys() - self.fields.keys():
                if get_close_matches(name.lower(), missing, cutoff=0.8):
                    raise SetupError(unknown_name(what, name, known))
        if self.briefs and observation.brief and observation.brief not in self.briefs:
            raise SetupError(unknown_name("brief", observation.brief, self.briefs))

    def schema(self, observation: Observation) -> JsonObject:
        """A JSON schema of what is legal at this moment. A field with no options is left out."""
        schemas = {name: field.schema(name, observation) for name, field in self.fields.items()}
        return object_schema({name: schema for name, schema in schemas.items() if schema})

    def to_dict(self) -> JsonObject:
        fields = {
            name: {"kind": field.kind, **unstructure(field)} for name, field in self.fields.items()
        }
        examples = [unstructure(example) for example in self.examples]
        return freeze_object(
            {**attrs.asdict(self, recurse=False), "fields": fields, "examples": examples}
        )

    @classmethod
    def from_dict(cls, data: JsonObject, source: str = "contract") -> "Contract":
        """Build a contract from parsed TOML. Errors start with *source*."""
        declared: Any = structure(data, _Declaration, source)
        fields = {
            name: _field_from(table, f"{source}: fields.{name}")
            for name, table in declared.fields.items()
        }
        try:
            return cls(**{**attrs.asdict(declared, recurse=False), "fields": fields})
        except SetupError as error:
            raise SetupError(f"{source}: {error}") from None


# A contract as it is written: its fields are still plain tables, told apart by their kind.
_Declaration = attrs.make_class(
    "_Declaration",
    {
        field.name: attrs.field(
            default=field.default,
            type=Mapping[str, JsonObject] if field.name == "fields" else field.type,
        )
        for field in attrs.fields(Contract)
    },
    kw_only=True,
)


def _field_from(table: JsonObject, where: str) -> Field:
    settings = dict(table)
    kind = settings.pop("kind", None)
    if kind is None:
        raise SetupError(f"{where}: kind is missing. Choose from: {', '.join(KINDS)}.")
    if not isinstance(kind, str) or kind not in KINDS:
        raise SetupError(f"{where}: {unknown_name('kind', kind, KINDS)}")
    return structure(settings, KINDS[kind], where)
