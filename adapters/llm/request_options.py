"""The optional parts of a request, and how to step down when a server refuses one."""

import json
import re
from collections.abc import Iterator, Sequence

import attrs

from ...domain.frozen import Json, JsonObject
from ...domain.model.exchange import Prompt
from .profile import Profile, overlay
from .schemas import narrow

_PLACEHOLDER = "$schema"
_FORMAT_WORDS = ("schema", "json_object", "json mode", "grammar", "structured output")
_THINKING_WORDS = ("reasoning", "thinking")


@attrs.frozen(kw_only=True)
class RequestOptions:
    """What is still worth sending. Of *formats* and *length_fields*, the first is in use.

    *switches* holds the temperature and the fields that turn thinking off. *room* is how many
    tokens are added for a model that thinks anyway, and *spare_room* how many could be.
    """

    formats: Sequence[JsonObject]
    keywords: Sequence[str]
    length_fields: Sequence[str]
    switches: JsonObject
    room: int = 0
    spare_room: int = 0

    @classmethod
    def first(cls, profile: Profile, switches: JsonObject) -> "RequestOptions":
        return cls(
            formats=profile.formats,
            keywords=profile.schema_keywords,
            length_fields=profile.length_fields,
            switches=overlay(profile.thinking_off, switches),
            spare_room=profile.thinking_tokens,
        )

    @property
    def sends_schema(self) -> bool:
        return bool(self.formats) and json.dumps(_PLACEHOLDER) in json.dumps(self.formats[0])

    def fields(self, prompt: Prompt) -> JsonObject:
        fields = overlay(self.switches, nested(self.length_fields[0], prompt.max_tokens))
        if prompt.schema is None or not self.formats:
            return fields
        return overlay(fields, _fill(self.formats[0], narrow(prompt.schema, self.keywords)))

    def roomier(self) -> "RequestOptions | None":
        return attrs.evolve(self, room=self.spare_room, spare_room=0) if self.spare_room else None

    def after_refusal(self, said: str, prompt: Prompt) -> "RequestOptions | None":
        """Without what the server named first in *said*, or None if it named nothing of ours."""
        mentions = [
            (found.start(), request_options)
            for words, request_options in self._steps(prompt, said)
            if (found := _mention(words, said))
        ]
        return min(mentions, key=lambda mention: mention[0])[1] if mentions else None

    def after_guessing(self, prompt: Prompt) -> "RequestOptions | None":
        """The next plainer request, for a server that does not say what it dislikes."""
        if self.switches.keys() - {"temperature"}:
            kept = {name: value for name, value in self.switches.items() if name == "temperature"}
            return attrs.evolve(self, switches=kept)
        if self.formats and prompt.schema is not None:
            return attrs.evolve(self, formats=self.formats[1:])
        return None

    def _steps(self, prompt: Prompt, said: str) -> Iterator[tuple[Sequence[str], "RequestOptions"]]:
        words: Sequence[str]
        for name in self.switches:
            rest = {other: value for other, value in self.switches.items() if other != name}
            about_thinking = "think" in name or "reason" in name
            words = (name, *_THINKING_WORDS) if about_thinking else (name,)
            yield words, attrs.evolve(self, switches=rest)
        if len(self.length_fields) > 1:
            yield self.length_fields[:1], attrs.evolve(self, length_fields=self.length_fields[1:])
        if self.formats and prompt.schema is not None:
            words = (*self.formats[0], *_FORMAT_WORDS, *self.keywords)
            # A refusal that echoes the whole schema names its keywords without blaming them.
            if _mention(self.keywords, said) and "additionalproperties" not in said:
                yield words, attrs.evolve(self, keywords=())
            else:
                yield words, attrs.evolve(self, formats=self.formats[1:])


def _mention(words: Sequence[str], said: str) -> re.Match[str] | None:
    if not words:
        return None
    either = "|".join(re.escape(word.lower()) for word in words)
    return re.search(f"(?<![a-z])(?:{either})(?![a-z_])", said)


def nested(path: str, value: Json) -> JsonObject:
    """
    >>> nested("options.num_predict", 9)
    {'options': {'num_predict': 9}}
    """
    name, dot, rest = path.partition(".")
    return {name: nested(rest, value) if dot else value}


def _fill(template: Json, schema: JsonObject) -> Json:
    if isinstance(template, dict):
        return {name: _fill(value, schema) for name, value in template.items()}
    return schema if template == _PLACEHOLDER else template
