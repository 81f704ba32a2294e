"""The values that every game exchanges with the core.

Numbers become plain ones here, so that a game may give numpy's.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import attrs

from .advisor.plan import Verdict
from .errors import SetupError, unknown_name
from .frozen import Json, JsonObject, freeze, freeze_object


@attrs.frozen(kw_only=True)
class GameInfo:
    """What a game offers. The first map, deployment and opponent are the defaults.

    Raise *version* whenever the same setup would play out differently, and *view_version* when
    the same moment would give other facts. Older replays then still verify, but for their views.
    *sides* is 1 for a game that ignores `Setup.side`, so that a study plays each seed once.
    """

    name: str
    version: str = "1"
    view_version: str = "1"
    maps: Sequence[str] = ()
    deployments: Sequence[str] = ()
    opponents: Sequence[str] = ()
    sides: int = 2

    def __attrs_post_init__(self) -> None:
        if self.sides not in (1, 2):
            raise SetupError(f"sides must be 1 or 2, not {self.sides}")


@attrs.frozen(kw_only=True)
class Setup:
    """All that decides a match, besides the model. None means the game's default.

    *side* is the seat or start position of the player that the model serves. *options* are the
    game's own. *files* holds what `GameFacade.resolve` read from the user's disk, so that the
    match repeats on a machine without those files.
    """

    game: str
    seed: int = 0
    side: int = 0
    map: str | None = None
    deployment: str | None = None
    opponent: str | None = None
    minutes: float | None = None
    options: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    files: JsonObject = attrs.field(factory=dict, converter=freeze_object)

    def __attrs_post_init__(self) -> None:
        if self.side not in (0, 1):
            raise SetupError(f"side must be 0 or 1, not {self.side}")
        if self.minutes is not None and not 0 < self.minutes <= 24 * 60:
            raise SetupError(f"minutes must be above 0 and at most 1440, not {self.minutes:g}")


@attrs.frozen
class Outcome:
    """How a match ended, for the served player. *margin* runs from -1 (rout) to 1."""

    result: Literal["win", "loss", "draw"] = attrs.field(converter=freeze)
    ended_by: Literal["victory", "time"] = attrs.field(converter=freeze)
    margin: float = attrs.field(default=0.0, converter=float)

    def __attrs_post_init__(self) -> None:
        if self.result not in (known := ("win", "loss", "draw")):
            raise SetupError(unknown_name("result", self.result, known))
        if not math.isfinite(self.margin):
            raise SetupError(f"an outcome's margin must be from -1 to 1, not {self.margin}")


@attrs.frozen
class Step:
    """What one step brought.

    *events* are short sentences for the timeline. *inputs* is whatever entered the game from
    outside its seed, such as the commands of a user's bot; a replay hands it back. *notices*
    are messages about such outside code, and a replay does not repeat them. *errors* has a
    traceback for each exception that it raised and the game survived.
    """

    verdicts: Sequence[Verdict] = ()
    events: Sequence[str] = attrs.field(default=(), converter=tuple[str, ...])
    inputs: Json = attrs.field(default=None, converter=freeze)
    notices: Sequence[str] = ()
    errors: Sequence[str] = ()


@attrs.frozen
class Board:
    """The ground, as rows of square cells, top row first.

    A cell is "." open, "#" blocked, "T" trees, "~" difficult, or "1" to "9" raised. Pieces are
    placed in cells from the top left corner, so the middle of the first cell is (0.5, 0.5).
    """

    rows: Sequence[str]


def _whole_numbers(values: Iterable[int]) -> Sequence[int]:
    return tuple(map(int, values))


@attrs.frozen
class Piece:
    """One thing on the board. *side* is 0 for the served player, 1 the opponent, None neutral."""

    id: int = attrs.field(converter=freeze)
    label: str
    kind: Literal["unit", "hero", "worker", "building", "resource"]
    side: int | None = attrs.field(converter=freeze)
    x: float = attrs.field(converter=float)
    y: float = attrs.field(converter=float)
    radius: float = attrs.field(converter=float)
    health: float = attrs.field(converter=float)
    sight: float = attrs.field(default=0.0, converter=float)
    seen_by: Sequence[int] = attrs.field(default=(0, 1), converter=_whole_numbers)


@attrs.frozen
class Scene:
    """One moment, for spectators. *gauges* give a figure for each side; *text* draws it."""

    pieces: Sequence[Piece] = ()
    gauges: Mapping[str, Sequence[float]] = attrs.field(factory=dict, converter=freeze_object)
    text: str = ""
