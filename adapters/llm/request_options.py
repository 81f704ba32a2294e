"""The optional parts of a request, and how to step down when a server refuses one.

The profile lists the steps of each part, best first. A refusal moves the part that it names first
down by one step, and past its last step a part is left out.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import attrs

from ...domain.frozen import Json, JsonObject, digest
from .apis import APIS
from .profile import USUAL_THINKING_TOKENS, Endpoint, Profile, overlay
from .schemas import SchemaLimits, narrow, within

_MOST_ROOM = 16_384
_LEAST_ROOM = 128
_MOST_REFUSED_SCHEMAS = 32
_EFFORTS = ((1024, "low"), (8192, "medium"))

_FORMAT_WORDS = ("schema", "json_object", "json mode", "grammar", "structured output")
_THINKING_WORDS = ("reasoning", "thinking", "think", "effort")
_SYSTEM_ROLE = re.compile(
    r"system\W{0,3}(role|message|prompt|instruction)|developer (instruction|message|role)"
    r"|\brole\b[^{}]{0,60}\bsystem\b|\bsystem\b[^{}]{0,30}\b(role|supported|allowed|permitted)\b"
    r"|roles must alternate|only (the )?\W?user\W? (and|or) \W?assistant"
)
# The field itself is refused, so no other value of it is worth a try.
_UNKNOWN_FIELD = re.compile(
    r"(unknown|unrecogni[sz]ed|unsupported|unexpected|extra) "
    r"(request |keyword )?(param|field|argument|name|key|propert|input)"
)
# This schema is refused, and another may be taken.
_TOO_BIG = re.compile(r"too (large|long|many|complex|deep|big)|exceed|limit|maximum (of|number)")
_BAD_SCHEMA = re.compile(
    rf"{_TOO_BIG.pattern}|invalid (json )?schema|compil|convert"
    r"|(pars|build|generat)\w* (the )?grammar|schema is invalid"
)
# Further on, a refusal may echo the request.
_OWN_WORDS = 400


@attrs.frozen(kw_only=True)
class RequestOptions:
    """What is still worth sending. Of each list of steps, the first is in use.

    Attributes:
        switches: The steps of each simple part, such as the temperature or thinking.
        length_fields: Names for the cap on tokens.
        formats: Ways to ask for JSON.
        keywords: The optional schema keywords to send.
        limits: What the provider says that a schema may hold.
        refused_schemas: Digests of the latest schemas that the server would not take.
        format_worked: Whether the format in use has been accepted, with a schema.
        cache_mark: What marks the end of a prompt's fixed part.
        system_role: Whether the system text is a message of its own.
        room: The tokens added to the cap, for thinking.
        first_room: What a model is given when it is first cut off by thinking.
        most_room: What the room may grow to.
    """

    switches: Mapping[str, Sequence[JsonObject]]
    length_fields: Sequence[str]
    formats: Sequence[JsonObject]
    keywords: Sequence[str]
    limits: SchemaLimits
    refused_schemas: Sequence[str] = ()
    format_worked: bool = False
    cache_mark: JsonObject
    system_role: bool = True
    room: int
    first_room: int
    most_room: int

    @classmethod
    def first(cls, profile: Profile, endpoint: Endpoint) -> "RequestOptions":
        heat = endpoint.temperature
        fields = {
            **({} if endpoint.thinking else profile.thinking_off),
            **({} if heat is None else nested(APIS[profile.api].temperature_field, float(heat))),
            **profile.safeguards,
        }
        switches = {name: [{name: value}] for name, value in fields.items()}
        for name, steps in profile.fallbacks.items():
            if not (endpoint.thinking and _is_about_thinking(name)):
                switches[name] = [*switches.get(name, [{}]), *map(dict, steps)]
        room, formats = endpoint.thinking_tokens, profile.formats
        if endpoint.thinking:
            effort = next((word for most, word in _EFFORTS if room <= most), "high")
            switches["thinking"] = _fill(profile.thinking_on, "$effort", effort)
            formats = formats[: profile.formats_with_thinking]
        first_room = profile.thinking_tokens or USUAL_THINKING_TOKENS
        return cls(
            switches=switches,
            length_fields=profile.length_fields,
            formats=formats,
            keywords=profile.schema_keywords,
            limits=profile.schema_limits,
            cache_mark=profile.cache_mark,
            room=room,
            first_room=first_room,
            most_room=endpoint.thinking_budget or max(_MOST_ROOM, first_room),
        )

    @cached_property
    def sends_schema(self) -> bool:
        return bool(self.formats) and _takes_schema(self.formats[0])

    def schema_to_send(self, schema: JsonObject | None) -> JsonObject | None:
        """*schema* as the server takes it, or None if this request must go without."""
        if schema is None or not self.sends_schema:
            return None
        if self.refused_schemas and digest(schema) in self.refused_schemas:
            return None
        return within(narrow(schema, self.keywords), self.limits)

    def fields(self, cap: int, wants_json: bool, schema: JsonObject | None) -> JsonObject:
        """*schema* is from `schema_to_send`."""
        fields = overlay(self._switched, nested(self.length_fields[0], cap))
        if schema is not None:
            return overlay(fields, _fill(self.formats[0], "$schema", schema))
        plain = (one for one in self.formats if wants_json and not _takes_schema(one))
        return overlay(fields, next(plain, {}))

    @cached_property
    def _switched(self) -> JsonObject:
        fields: JsonObject = {}
        for steps in filter(None, self.switches.values()):
            fields = overlay(fields, _fill(steps[0], "$budget", self.room))
        return fields

    def with_more_room(self) -> "RequestOptions | None":
        room = min(max(self.first_room, 4 * self.room), self.most_room)
        return attrs.evolve(self, room=room) if room > self.room else None

    def with_less_room(self) -> "RequestOptions | None":
        """For a server whose context, or whose own cap, the room does not fit."""
        room = self.room // 2 if self.room > _LEAST_ROOM else 0
        return attrs.evolve(self, room=room, most_room=room) if self.room else None

    def after_refusal(self, said: str, schema: JsonObject | None) -> "RequestOptions | None":
        """One step down in what the server named first, or None if it named nothing of ours."""
        mentions = [
            ((found.start(), -found.end(), is_vague), plainer)
            for pattern, is_vague, plainer in self._steps(said, schema)
            if (found := pattern.search(said))
        ]
        return min(mentions, key=lambda mention: mention[0])[1] if mentions else None

    def after_guessing(self, schema: JsonObject | None) -> "RequestOptions | None":
        """The next plainer request, for a server that does not say what it dislikes."""
        if thinking := [
            n for n, s in self.switches.items() if _is_about_thinking(n) and any(s[:1])
        ]:
            return attrs.evolve(self, switches={**self.switches, **dict.fromkeys(thinking, ())})
        if self.formats and schema is not None:
            return self._without_format(schema, only_this_schema=False)
        return None

    def _steps(
        self, said: str, schema: JsonObject | None
    ) -> Iterator[tuple[re.Pattern[str], bool, "RequestOptions"]]:
        """The words that blame each part, whether they could mean another, and its next step."""
        for name, steps in self.switches.items():
            if not steps:
                continue
            rest = steps[1:]
            if _UNKNOWN_FIELD.search(said[:_OWN_WORDS]):
                rest = [
                    step for step in rest if not any(_any_of([key]).search(said) for key in step)
                ]
            plainer = attrs.evolve(self, switches={**self.switches, name: rest})
            yield _any_of(_paths(steps[0]) or [name]), False, plainer
            if steps[0] and _is_about_thinking(name):
                own = [word for word in _THINKING_WORDS if word in json.dumps(steps[0])]
                yield _any_of(own), False, plainer
                yield _any_of(_THINKING_WORDS), True, plainer
        if others := self.length_fields[1:]:
            yield _any_of(self.length_fields[:1]), False, attrs.evolve(self, length_fields=others)
        if self.cache_mark:
            yield _any_of(self.cache_mark), False, attrs.evolve(self, cache_mark={})
        if self.system_role:
            yield _SYSTEM_ROLE, False, attrs.evolve(self, system_role=False)
        if self.formats and schema is not None:
            words = _any_of([*_paths(self.formats[0]), *_FORMAT_WORDS, *self.keywords])
            # A refusal that echoes the whole schema names its keywords without blaming them.
            blames_keyword = _any_of(self.keywords).search(said) and "additionalprop" not in said
            if blames_keyword and not _TOO_BIG.search(said):
                yield words, False, attrs.evolve(self, keywords=())
                return
            alone = self.format_worked or _BAD_SCHEMA.search(said[:_OWN_WORDS]) is not None
            if plainer_format := self._without_format(schema, only_this_schema=alone):
                yield words, False, plainer_format

    def _without_format(
        self, schema: JsonObject, *, only_this_schema: bool
    ) -> "RequestOptions | None":
        if self.sends_schema and self.schema_to_send(schema) is None:
            # It went without its schema, so what was refused is the plain format in its place.
            kept = [one for one in self.formats if _takes_schema(one)]
            return attrs.evolve(self, formats=kept) if len(kept) < len(self.formats) else None
        if self.sends_schema and only_this_schema:
            refused = (*self.refused_schemas, digest(schema))[-_MOST_REFUSED_SCHEMAS:]
            return attrs.evolve(self, refused_schemas=refused)
        return attrs.evolve(self, formats=self.formats[1:], format_worked=False)


def _is_about_thinking(name: str) -> bool:
    return any(word in name for word in ("think", "reason", "template"))


def _takes_schema(template: JsonObject) -> bool:
    return '"$schema"' in json.dumps(template)


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    either = "|".join(re.escape(word.lower()) for word in sorted(words, key=len, reverse=True))
    return re.compile(f"(?<![a-z])(?:{either})(?![a-z_])" if either else "(?!)")


def _paths(fields: JsonObject) -> list[str]:
    """
    >>> _paths({"reasoning": {"effort": "low"}})
    ['reasoning', 'reasoning.effort']
    """
    tables = {name: value for name, value in fields.items() if isinstance(value, dict)}
    return [*fields, *(f"{name}.{path}" for name in tables for path in _paths(tables[name]))]


def nested(path: str, value: Json) -> JsonObject:
    """
    >>> nested("options.num_predict", 9)
    {'options': {'num_predict': 9}}
    """
    name, dot, rest = path.partition(".")
    return {name: nested(rest, value) if dot else value}


def _fill(template: Json, placeholder: str, value: Json) -> Json:
    if isinstance(template, dict):
        return {name: _fill(inner, placeholder, value) for name, inner in template.items()}
    if isinstance(template, list | tuple):
        return [_fill(inner, placeholder, value) for inner in template]
    return value if template == placeholder else template
