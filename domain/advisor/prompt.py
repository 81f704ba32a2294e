"""Build an advisor's prompt from a contract and an observation."""

import ast
import json
from collections.abc import Iterable, Iterator

import attrs

from ..frozen import JsonObject
from ..llm.exchange import Message, Prompt
from ..observation import Observation, render_facts
from ..text import one_line, shorten
from .conditions import parse_condition
from .contract import Contract
from .declaration import Example
from .fields import Allocation, Counts, Pick, Text
from .playbook import Forbidden

# Raise this when the wording here or the form of the view changes. Layout 2 differs from 1 only
# where a lesson has no condition, so other prompts keep their number, and can still be exported.
LAYOUT_VERSION = 2
_NULL_LEAVES_IT = (
    "A key that is null is left to the bot's own rules. Set one only where you know better than "
    "they do. Each reply replaces the last plan, so repeat what should go on."
)
_LESSONS = (
    "Lessons from earlier games. Follow those that apply, unless the strategy says otherwise:"
)
_NULL_LEAVES_THE_PLAYBOOK = (
    "A playbook that won earlier games is playing, and the view says what it advises now. A key "
    "that is null is left to it. A key that you set replaces its advice, but in counts only the "
    "options that you name, which keep their place. Set one only where you know better, or where "
    "the strategy needs it. Each reply replaces your last plan, so repeat what should go on."
)
_PLAYBOOK = "The playbook, which you need not repeat:"


@attrs.frozen
class Prompter:
    """A writer of prompts for one contract and strategy. The fixed part is built once a brief."""

    contract: Contract
    strategy: str = ""
    _prefixes: dict[str | None, tuple[Message, ...]] = attrs.field(
        factory=dict, init=False, eq=False, repr=False
    )

    @property
    def version(self) -> str:
        layout = 1 if all(rule.when for rule in self.contract.lessons) else LAYOUT_VERSION
        return f"{self.contract.name}/{self.contract.version}.{layout}"

    def prompt(self, observation: Observation, sample: str = "") -> Prompt:
        contract = self.contract
        contract.check(observation)
        if observation.brief not in self._prefixes:
            self._prefixes[observation.brief] = tuple(self._prefix(observation.brief))
        schema, advised = contract.schema(observation), contract.advised(observation)
        view = self._view(*contract.allowed(observation), advised)
        return Prompt(
            messages=(*self._prefixes[observation.brief], Message("user", view)),
            schema=schema,
            fixed_schema=contract.fixed_schema(observation),
            fixed_messages=len(self._prefixes[observation.brief]),
            version=self.version,
            opening=self._opening(next(iter(schema["properties"]), None)),
            max_tokens=contract.max_tokens,
            observation=observation,
            sample=sample,
            playbook_reply=self._playbook_reply(observation, advised, schema["properties"]),
        )

    def _view(self, observation: Observation, forbidden: Forbidden, advised: JsonObject) -> str:
        """The facts, then the limits of the moment."""
        lines = [render_facts(observation.facts, self.contract.view_order)]
        for name, field in self.contract.fields.items():
            if (banned := forbidden.get(name)) is True:
                lines.append(f"Not allowed now: {name}")
            elif isinstance(field, Pick) and name in observation.options:
                offered = observation.options[name] if banned else field.offered(name, observation)
                # The labels of a field's own options are in the fixed part already.
                known = offered and set(offered) <= set(field.options)
                listing = ", ".join(offered) if known else field.listing(offered)
                like = field.like if isinstance(field, Counts) and not known else None
                if like and (shown := {*observation.options.get(like, ())}) and shown <= {*offered}:
                    more = [one for one in offered if one not in shown]
                    listing = f"as in {like}" + f", and {field.listing(more)}" * bool(more)
                lines.append(one_line(f"Allowed in {name}: {listing}"))
            elif isinstance(field, Allocation) and name in observation.totals:
                lines.append(f"Sum of {name}: at most {observation.totals[name]}")
            elif banned:
                lines.append(one_line(f"Not allowed in {name}: {', '.join(banned)}"))
        if self.contract.playbook_plays:
            said = _json(advised) if advised else "nothing"
            lines.append(one_line(f"The playbook now advises: {said}"))
        elif advised:
            lines.append(one_line(f"The lessons that apply now say: {_json(advised)}"))
        elif self.contract.lessons and self.contract.allows_silence:
            # Without this, a small model takes what is allowed as a call to pick from it.
            lines.append("No lesson applies, so advice is seldom needed.")
        return "\n".join(lines).strip() or "No facts are known."

    def _opening(self, first: str | None) -> str:
        if first is None:
            return "{"
        field = self.contract.fields[first]
        return f'{{"{first}":{"" if field.optional else field.opening}'

    def _prefix(self, brief: str | None) -> Iterator[Message]:
        contract = self.contract
        keys = [
            f'- "{name}": {field.rule()}{", or null" * field.optional}. {field.about}'.strip()
            for name, field in contract.fields.items()
        ]
        lessons = [
            f"- {_when(rule.when)}: {_json(rule.advise)} {rule.about}".strip()
            for rule in contract.lessons
        ]
        null, heading = _NULL_LEAVES_IT, _LESSONS
        if contract.playbook_plays:
            null, heading = _NULL_LEAVES_THE_PLAYBOOK, _PLAYBOOK
        parts = [
            contract.instructions,
            contract.guide * contract.playbook_plays,
            "\n".join(["Reply with one JSON object and nothing else. Its keys:", *keys]),
            null * any(field.optional for field in contract.fields.values()),
            contract.briefs.get(brief or "", ""),
            contract.notes and f"Notes on this bot: {contract.notes}",
            "\n".join([heading, *map(one_line, lessons)]) if lessons else "",
            f"The player's strategy, to follow: {self.strategy}" if self.strategy.strip() else "",
        ]
        yield Message("system", "\n\n".join(part.strip() for part in parts if part.strip()))
        for example, advised in self._examples(brief):
            yield Message("user", self._view(example.observation, {}, advised))
            yield Message("assistant", self._reply(example.plan, contract.fields))

    def _examples(self, brief: str | None) -> list[tuple[Example, JsonObject]]:
        """Each with what the lessons say of it. None goes against them, and one follows them.

        To follow a playbook that plays is to say nothing.
        """
        contract, shown = self.contract, []
        for example in contract.examples:
            advised = contract.advised(example.observation)
            agrees = advised.items() <= example.plan.items()
            if not advised and contract.allows_silence:
                # It would say that no lesson applies, only because it has nothing on offer.
                agrees = not any(rule.holds(example.observation) for rule in contract.lessons)
            if example.brief in (None, brief) and agrees:
                shown.append((example, advised))
        if contract.lessons and contract.allows_silence and not any(one for _, one in shown):
            always = [rule for rule in contract.lessons if rule.holds(Observation())]
            advised = {
                key: one[:1] if isinstance(one, list) else one
                for rule in always or contract.lessons[-1:]
                for key, one in rule.advise.items()
            }
            plays = contract.playbook_plays
            remark = "The playbook is right." if plays else "A lesson applies."
            plan = dict.fromkeys(contract.fields_of(Text), remark) | ({} if plays else advised)
            shown.insert(-1, (Example(facts={}, plan=plan), advised))
        return shown

    def _reply(self, plan: JsonObject, names: Iterable[str]) -> str:
        """*plan* as a schema makes a model write it: in order, and with null where it is silent."""
        fields, plan = self.contract.fields, dict(plan)
        for name in self.contract.fields_of(Counts):
            if isinstance(counts := plan.get(name), dict):
                plan[name] = [{"name": one, "count": count} for one, count in counts.items()]
        return _json({key: plan.get(key) for key in names if key in plan or fields[key].optional})

    def _playbook_reply(
        self, observation: Observation, advised: JsonObject, names: Iterable[str]
    ) -> str | None:
        """What the `heuristic` client says. A text for people names the rules that hold."""
        contract = self.contract
        if not (advised or contract.allows_silence):
            return None
        holding = (rule for rule in contract.lessons if rule.holds(observation))
        held = dict.fromkeys(rule.when or "always" for rule in holding)
        why = f"Playbook: {'; '.join(held)}" if held else "No rule of the playbook holds."
        remarks = {
            name: shorten(one_line(why), field.max_length)
            for name, field in contract.fields.items()
            if isinstance(field, Text) and name not in contract.advice_fields
        }
        return self._reply({**remarks, **advised}, names)


def _when(condition: str) -> str:
    if "#" in condition:  # On one line, a comment would seem to cover the lines after it.
        condition = ast.unparse(parse_condition(condition).tree)
    return f"When {condition}" if condition.strip() else "Always"


def _json(value: JsonObject) -> str:
    return json.dumps(value, ensure_ascii=False)
