"""The replay format, and the comparison of two runs of one match."""

import json
from collections.abc import Mapping, Sequence

import attrs

from ..advisor.contract import Contract
from ..advisor.prompt import Prompter
from ..errors import SetupError
from ..frozen import Json, JsonObject
from ..game import Setup
from ..model.exchange import Reply
from ..model.options import ModelOptions
from ..structuring import structure
from ..text import shorten

FORMAT = "warcoach-replay"
VERSION = 1


def header(**details: Json) -> JsonObject:
    return {"t": "header", "format": FORMAT, "version": VERSION, **details}


@attrs.frozen
class Recording:
    """A replay as far as it could be read. *damage* says why it goes no further."""

    source: str
    header: JsonObject
    records: Sequence[JsonObject]
    damage: str | None = None

    @property
    def setup(self) -> Setup:
        if "setup" not in self.header:
            raise SetupError(f"{self.source}: holds an advisor's record, but no match to repeat.")
        return structure(self.header["setup"], Setup, f"{self.source}: setup")

    @property
    def model_options(self) -> ModelOptions:
        if "arena" in self.header:
            raise SetupError(f"{self.source}: is an Arena match, which has no model's decisions.")
        return structure(self.header.get("coaching"), ModelOptions, f"{self.source}: coaching")

    @property
    def inputs(self) -> Mapping[int, Json]:
        return {record["tick"]: record.get("inputs") for record in self.of_type("inputs")}

    @property
    def contract(self) -> Contract | None:
        """As it was recorded, since the user's may have changed or be on another machine."""
        declared = self.header.get("contract")
        return Contract.from_dict(declared, f"{self.source}: contract") if declared else None

    def prompter(self) -> Prompter | None:
        """An advisor's replay holds its contract and strategy, not the text that comes of them."""
        if (contract := self.contract) is None:
            return None
        if "coaching" in self.header:
            return Prompter(contract, self.model_options.strategy.text)
        return Prompter(contract, str(self.header.get("strategy", "")))

    def of_type(self, kind: str) -> list[JsonObject]:
        return [record for record in self.records if record["t"] == kind]

    def reply_in(self, record: JsonObject) -> Reply:
        return structure(record.get("reply"), Reply, f"{self.source}: tick {record.get('tick')}")


def repeats(record: JsonObject) -> bool:
    """Whether a second run of the match writes this record too."""
    return record["t"] not in ("header", "notice")


def first_difference(recorded: JsonObject, repeated: JsonObject) -> str | None:
    """In words, the first way in which two records differ. A status holds wall times."""
    if recorded["t"] != repeated["t"] or recorded.get("tick") != repeated.get("tick"):
        return (
            f"the file has {_show(recorded['t'])} at tick {recorded.get('tick')}, "
            f"but the match gives {_show(repeated['t'])} at tick {repeated.get('tick')}"
        )
    again = json.loads(json.dumps(repeated))
    for key in {**recorded, **again}:
        if key != "status" and recorded.get(key) != again.get(key):
            path, was, now = _narrow(f"{recorded['t']}.{key}", recorded.get(key), again.get(key))
            return f"{path} is {_show(was)} in the file, but {_show(now)} in the match"
    return None


def _narrow(path: str, was: Json, now: Json) -> tuple[str, Json, Json]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in {**was, **now}:
            if was.get(key) != now.get(key):
                return _narrow(f"{path}.{key}", was.get(key), now.get(key))
    if isinstance(was, str) and isinstance(now, str):
        for old, new in zip(was.splitlines(), now.splitlines(), strict=False):
            if old != new:
                return path, old, new
    return path, was, now


def _show(value: Json) -> str:
    return shorten(json.dumps(value), 120)
