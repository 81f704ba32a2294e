"""The records of a replay. In a file each is a line of JSON, with its `tag` under "t"."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import attrs

from ..advisor.plan import Correction
from ..frozen import Json, JsonObject
from ..game import NoticeKind, Setup
from ..llm.exchange import Message, Reply
from ..llm.options import ModelOptions
from ..observation import Observation
from ..policy.actions import Action, ActionResult, Refusal
from ..structuring import stored_as, unstructure

FORMAT = "warcoach-replay"
VERSION = 3
KINDS: list[type["Record"]] = []  # Each subclass adds itself.


@attrs.frozen(kw_only=True)
class ArenaHeader:
    """Who met in an Arena match, and the referee's rules."""

    bots: Sequence[str]
    rated: bool
    rules: JsonObject = stored_as("terms")


@attrs.frozen(kw_only=True)
class ForkEffect:
    """Winning chances, in which a draw counts half. *difference* is changed less kept."""

    seeds: int
    kept: float
    changed: float
    difference: float
    interval: tuple[float, float]
    lead_difference: float


@attrs.frozen(kw_only=True)
class ForkOrigin:
    """Where a fork's match came from, and what the change was worth. Older forks say less.

    Attributes:
        replay: The original's path, below the nearest folder that also holds the fork.
        decision: The one that was changed.
        was: What the original chose there.
        result, state_hash: How the original ended.
        then: Who played on.
    """

    replay: str = ""
    decision: int = 0
    was: Json = None
    result: str = ""
    state_hash: str = ""
    then: str = ""
    effect: ForkEffect | None = None


@attrs.frozen(kw_only=True)
class Header:
    """The first line of a replay: all that is needed to start the same match again.

    A match has a *setup*. An advisor or policy that a game embeds has none, and records only
    its own decisions. *contract* is whole, since the user's file may change or be on another
    machine. A turn-based game names its *manual* instead. With *first_verdicts_only*, no
    verdict that came *again* was recorded. With *as_recorded*, its advisor kept to earlier rules,
    so a second run takes its requests and plans from the records.
    """

    tag: ClassVar[str] = "header"
    format: str = FORMAT
    version: int = VERSION
    game_version: str | None = None
    view_version: str | None = None
    setup: Setup | None = None
    options: ModelOptions | None = stored_as("coaching", None)
    live: bool | None = None
    first_verdicts_only: bool | None = None
    as_recorded: bool | None = None
    steps_per_hash: int | None = None
    fork: ForkOrigin | None = None
    arena: ArenaHeader | None = None
    every: float | None = None
    strategy: str | None = None
    manual: str | None = None
    contract: JsonObject | None = None


@attrs.frozen(kw_only=True)
class Record:
    """A line after the header. *tick* counts the steps of a match; outside one it is None."""

    tag: ClassVar[str]
    tick: int | None = None
    game_seconds: float = 0.0

    @classmethod
    def __attrs_init_subclass__(cls) -> None:
        KINDS.append(cls)


@attrs.frozen(kw_only=True)
class AskRecord(Record):
    """An advisor's request. *view* is the last message of its prompt."""

    tag = "ask"
    decision: int
    prompt_version: str
    view: str
    observation: Observation


@attrs.frozen(kw_only=True)
class ReplyRecord(Record):
    """A reply as it landed, and the plan that came of it. In a fork there may be no *reply*."""

    tag = "reply"
    decision: int
    reply: Reply | None
    plan: JsonObject | None
    corrections: Sequence[Correction]


@attrs.frozen(kw_only=True)
class VerdictRecord(Record):
    """What the rules do with one field of the plan in force, from now on.

    *under_way* marks advice that is adopted but is not so yet; *reason* is what it waits for.
    *again* marks a return to an earlier verdict on the same plan.
    """

    tag = "verdict"
    field: str
    adopted: bool
    reason: str
    again: bool | None = None
    under_way: bool | None = None


@attrs.frozen(kw_only=True)
class StaleRecord(Record):
    """The plan in force ran out."""

    tag = "stale"


@attrs.frozen(kw_only=True)
class ForbiddenRecord(Record):
    """The playbook came to forbid advice in some *fields*. *plan* is what stays in force."""

    tag = "forbidden"
    fields: Sequence[str] = attrs.field(eq=tuple)
    plan: JsonObject

    @property
    def text(self) -> str:
        return f"the playbook now forbids advice in {', '.join(self.fields)}, so that ends"


@attrs.frozen(kw_only=True)
class PlaybookRecord(Record):
    """A *record* of a playbook that plays beneath a model. All other records are the model's."""

    tag = "playbook"
    record: AskRecord | ReplyRecord | VerdictRecord


@attrs.frozen(kw_only=True)
class SkippedRecord(Record):
    """A request was due, but the game's `observe` failed."""

    tag = "skipped"
    reason: str


@attrs.frozen(kw_only=True)
class PrefixRecord(Record):
    """The messages that start a policy's prompts from here on."""

    tag = "prefix"
    messages: Sequence[Message]


@attrs.frozen
class Attempt:
    """One request. With no *refusal*, its reply was either accepted or a failure."""

    reply: Reply
    refusal: Refusal | None = None


@attrs.frozen(kw_only=True)
class TurnRecord(Record):
    """One turn of a policy: the *view*, each of the *attempts*, and the *actions* to play.

    *source* is "rules" with no model, and "forced" when there was nothing to choose. In a match,
    *results* says what each action came to.
    """

    tag = "turn"
    decision: int
    round: int | str
    actor: str
    schema_version: str
    prompt_version: str
    view: str
    source: Literal["model", "fallback", "rules", "forced"]
    actions: Sequence[Action]
    attempts: Sequence[Attempt] = ()
    results: Sequence[ActionResult] = ()


@attrs.frozen(kw_only=True)
class StateRecord(Record):
    """The hash of the game, before this tick."""

    tag = "state"
    hash: str


@attrs.frozen(kw_only=True)
class InputsRecord(Record):
    """What entered the game from outside its seed, such as the commands of a user's bot."""

    tag = "inputs"
    inputs: Json


@attrs.frozen(kw_only=True)
class EventRecord(Record):
    """A sentence for the timeline."""

    tag = "event"
    text: str


@attrs.frozen(kw_only=True)
class NoticeRecord(Record):
    """A message or traceback of a user's bot."""

    tag = "notice"
    text: str
    kind: NoticeKind = "note"


@attrs.frozen(kw_only=True)
class FramesRecord(Record):
    """The next piece of the match's pictures, as `frames.FramePacker` writes them."""

    tag = "frames"
    data: str


@attrs.frozen(kw_only=True)
class EndRecord(Record):
    """How a match ended, for the served player. *status* is `Status.to_dict()`."""

    tag = "end"
    result: Literal["win", "loss", "draw"]
    ended_by: Literal["victory", "time"]
    margin: float
    state_hash: str
    status: JsonObject


@attrs.frozen(kw_only=True)
class TickRecord(Record):
    """One tick of an Arena match: for each of the *slots*, what it saw and what it sent."""

    tag = "tick"
    hash: str | None = None
    slots: Sequence[JsonObject]


@attrs.frozen(kw_only=True)
class ArenaEndRecord(Record):
    """How an Arena match ended. *winner* is 1, 2 or None, and *status* has each bot's counts."""

    tag = "end"
    winner: int | None
    ended_by: Literal["victory", "time", "forfeit"]
    state_hash: str
    status: Json = None


def to_json(record: Header | Record) -> JsonObject:
    """The record's line. A field that defaults to None is left out when it is None.

    >>> to_json(EventRecord(game_seconds=9.0, text="we expanded"))
    {'t': 'event', 'game_seconds': 9.0, 'text': 'we expanded'}
    """
    line = {"t": record.tag, **unstructure(record)}
    for field in attrs.fields(type(record)):
        if field.default is None and getattr(record, field.name) is None:
            del line[field.metadata.get("key", field.name)]
    return line
