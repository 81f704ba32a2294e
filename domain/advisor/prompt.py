"""Build an advisor's prompt from a contract and an observation."""

import json
from collections.abc import Iterator

import attrs

from ..model.exchange import Message, Prompt
from ..observation import Observation
from ..text import one_line
from ..view import render_facts
from .contract import Contract
from .fields import Allocation, Choice, Ranking

# Raise this when the wording here or the form of the view changes.
LAYOUT_VERSION = 1


@attrs.frozen
class Prompter:
    """Writes prompts for one contract and strategy. The fixed part is built once a brief."""

    contract: Contract
    strategy: str = ""
    _prefixes: dict[str | None, tuple[Message, ...]] = attrs.field(
        factory=dict, init=False, eq=False, repr=False
    )

    @property
    def version(self) -> str:
        return f"{self.contract.name}/{self.contract.version}.{LAYOUT_VERSION}"

    def prompt(self, observation: Observation, sample: str = "") -> Prompt:
        self.contract.check(observation)
        if observation.brief not in self._prefixes:
            self._prefixes[observation.brief] = tuple(self._prefix(observation.brief))
        schema = self.contract.schema(observation)
        return Prompt(
            messages=(*self._prefixes[observation.brief], Message("user", self.view(observation))),
            schema=schema,
            version=self.version,
            opening=self._opening(next(iter(schema["properties"]), None)),
            max_tokens=self.contract.max_tokens,
            observation=observation,
            sample=sample,
        )

    def view(self, observation: Observation) -> str:
        """The facts, then the limits of the moment."""
        lines = [render_facts(observation.facts, self.contract.view_order)]
        for name, field in self.contract.fields.items():
            if isinstance(field, Choice | Ranking) and name in observation.options:
                lines.append(
                    one_line(f"Allowed in {name}: {field.listing(observation.options[name])}")
                )
            elif isinstance(field, Allocation) and name in observation.totals:
                lines.append(f"Sum of {name}: at most {observation.totals[name]}")
        return "\n".join(lines).strip() or "No facts are known."

    def _opening(self, first: str | None) -> str:
        if first is None:
            return "{"
        return f'{{"{first}":{self.contract.fields[first].opening}'

    def _prefix(self, brief: str | None) -> Iterator[Message]:
        contract = self.contract
        keys = [
            f'- "{name}": {field.rule()}. {field.about}'.strip()
            for name, field in contract.fields.items()
        ]
        parts = [
            contract.instructions,
            "\n".join(["Reply with one JSON object and nothing else. Its keys:", *keys]),
            contract.briefs.get(brief or "", ""),
            f"The player's strategy, to follow: {self.strategy}" if self.strategy.strip() else "",
        ]
        yield Message("system", "\n\n".join(part.strip() for part in parts if part.strip()))
        for example in contract.examples:
            if example.brief in (None, brief):
                plan = {
                    name: example.plan[name] for name in contract.fields if name in example.plan
                }
                yield Message("user", self.view(example.observation))
                yield Message("assistant", json.dumps(plan, ensure_ascii=False))
