"""The values that every game exchanges with the core.

Numbers become plain ones here, so that a game may give numpy's.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, Self, TypeAlias

import attrs

from .advisor.plan import Verdict
from .errors import SetupError, check_name
from .frozen import Json, JsonObject, freeze, freeze_object

# How long a user's bot may take over one tick, in wall seconds, unless the user says otherwise.
TICK_LIMIT_SECONDS = 30.0


@attrs.frozen(kw_only=True)
class GameInfo:
    """What a game offers.

    Args:
        name: What `--game` calls it.
        version: Raise it whenever the same setup would play out differently.
        view_version: Raise it when the same moment would give other facts. Older replays then
            still verify, but for their views.
        maps: The names that `Setup.map` takes. The first is the default.
        deployments: The same for `Setup.deployment`.
        opponents: The same for `Setup.opponent`.
        levels: The opponents that form a ladder, weakest first.
        draws: For "map" and for any option, the choices among which "random" draws.
        sides: 1 for a game that ignores `Setup.side`, so that a study plays each seed once.
        repeats: False for a game in which the same setup and advice may end otherwise. A study
            then judges it with a warning, where it would have given no verdict.
        observe_every: How often a playbook observes the game, in game seconds. With 0 it observes
            each step, as a game in turns needs. Raise it for a game with many ticks a second.
    """

    name: str
    version: str = "1"
    view_version: str = "1"
    maps: Sequence[str] = ()
    deployments: Sequence[str] = ()
    opponents: Sequence[str] = ()
    levels: Sequence[str] = ()
    draws: Mapping[str, Sequence[str]] = attrs.field(factory=dict, converter=freeze_object)
    sides: int = 2
    repeats: bool = True
    observe_every: float = 0.0

    def __attrs_post_init__(self) -> None:
        if self.sides not in (1, 2):
            raise SetupError(f"sides must be 1 or 2, not {self.sides}")
        for level in self.levels:
            if level not in self.opponents:
                raise SetupError(f"the level {level!r} is not one of the game's opponents")


@attrs.frozen(kw_only=True)
class Setup:
    """All that decides a match, besides the model. None means the game's default.

    Args:
        game: The game's name, or `module:factory`.
        seed: All of the match's chance comes from it.
        side: 0 or 1: the seat or start position of the player that the model serves.
        map: A map's name, or its file.
        deployment: Where the sides start on it.
        opponent: Who plays the other side.
        minutes: The time limit, in game time.
        options: The game's own settings, as `--set` gives them.
        files: What `GameFacade.resolve` read from the user's disk, so that the match repeats on a
            machine without those files.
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

    @property
    def scripts(self) -> Mapping[str, str]:
        """The paths of the users' bots, by role. *files* has code only as a path and a hash."""
        return {
            role: str(file["path"])
            for role, file in self.files.items()
            if isinstance(file, Mapping) and file.keys() >= {"path", "sha256"}
        }

    @property
    def conditions(self) -> Mapping[str, str]:
        """Each of its parts that is a word, by name, as results are split by them."""
        parts = {"opponent": self.opponent, "map": self.map, "deployment": self.deployment}
        words = {**parts, **self.options, "side": str(self.side)}
        return {name: value for name, value in words.items() if isinstance(value, str)}

    def luck(self, player: int = 0) -> str:
        """The seed of the global random generators of the served player (0) or the enemy (1)."""
        return f"{self.seed}/{self.side}" + "/enemy" * player


@attrs.frozen
class Outcome:
    """How a match ended, for the served player.

    Args:
        result: "win", "loss" or "draw".
        ended_by: "victory" if it was played to its end, or "time" if the limit stopped it.
        margin: The final lead, from -1 (a rout) to 1.
    """

    result: Literal["win", "loss", "draw"] = attrs.field(converter=freeze)
    ended_by: Literal["victory", "time"] = attrs.field(converter=freeze)
    margin: float = attrs.field(default=0.0, converter=float)

    def __attrs_post_init__(self) -> None:
        check_name("result", self.result, ("win", "loss", "draw"))
        if not math.isfinite(self.margin):
            raise SetupError(f"an outcome's margin must be from -1 to 1, not {self.margin}")


NoticeKind: TypeAlias = Literal["output", "exception", "failure", "note"]


class Notice(str):
    """A text of `Step.notices` that says what it is. A plain text is a "note".

    "output" is the bot's own words, an "exception" is a line and a traceback, and a "failure" is
    one line on what exceptions have led to.
    """

    kind: NoticeKind

    def __new__(cls, text: str, kind: NoticeKind = "note") -> Self:
        notice = super().__new__(cls, text)
        notice.kind = kind
        return notice


@attrs.frozen
class Step:
    """What one step of a match brought.

    Args:
        verdicts: Which fields of the plan the rules adopted, and why they vetoed the others.
        events: Short sentences for the timeline.
        inputs: Whatever entered the game from outside its seed, such as the commands of a user's
            bot. A replay hands it back.
        notices: Messages about such outside code. A replay does not repeat them.
        errors: A traceback for each exception that it raised and the game survived.
    """

    verdicts: Sequence[Verdict] = ()
    events: Sequence[str] = attrs.field(default=(), converter=tuple[str, ...])
    inputs: Json = attrs.field(default=None, converter=freeze)
    notices: Sequence[str] = ()
    errors: Sequence[str] = ()


@attrs.frozen
class Board:
    """The ground of a match, as square cells.

    Args:
        rows: Equally long, the top one first. A cell is "." open, "#" blocked, "T" trees,
            "~" difficult, or "1" to "9" raised.
    """

    rows: Sequence[str]


def _whole_numbers(values: Iterable[int]) -> Sequence[int]:
    return tuple(map(int, values))


@attrs.frozen
class Piece:
    """One unit, building or resource on the board.

    Args:
        id: Stays the same from scene to scene.
        label: Its name, for spectators.
        kind: How it is drawn.
        side: 0 for the served player, 1 for the opponent, or None if it is neutral.
        x: In cells from the left edge, so the middle of the first cell is 0.5.
        y: In cells from the top edge.
        radius: Its size, in cells.
        health: From 0 to 1.
        sight: How many cells far it sees, for drawing the fog.
        seen_by: The sides that see it.
    """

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
    """One moment of a match, for spectators.

    Args:
        pieces: What stands on the board.
        gauges: Figures to plot, by name, each with one value for each side.
        text: The moment drawn as text, for the terminal and for a game with no board.
    """

    pieces: Sequence[Piece] = ()
    gauges: Mapping[str, Sequence[float]] = attrs.field(factory=dict, converter=freeze_object)
    text: str = ""
