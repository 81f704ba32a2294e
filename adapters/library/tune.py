"""`warcoach.tune`"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from ...application.match.run import contract_in
from ...application.study.compare import PLAYBOOK, RULES, arm_of
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.learn.ending import learning_ending
from ...domain.learn.formatting import against_words, found_sentences, values_in
from ...domain.learn.records import Learning, LineChange
from ...domain.structuring import unstructure
from ...domain.study.design import BOT, CONSTANT
from ...domain.study.ending import Ending
from ..extras import require_extra
from ..flags import flag, options, public
from ..storage.constants import Constants, as_number
from ..storage.paths import quoted
from .compare import Comparison
from .improvement import ImprovementOptions, outcome_keys

if TYPE_CHECKING:
    from ...domain.learn.optimizer import Range

_RATIO = 4  # By default a value is sought from a quarter to four times.
_MOST_CONSTANTS = 100


@attrs.frozen(kw_only=True)
class Tuned:
    """What `tune` found. Printed, it gives the sentences that the command does.

    Attributes:
        values: By constant, the new values that were tested, whatever came of it.
        changes: The lines to change. There are none unless the test showed a gain.
        games: How many were played before the test.
        opponents: Those that the values were tested against.
        test: The comparison on fresh seeds, with its `verdict`, `difference` and `interval`.
        out: The folder of the results.
        findings, ending: The sentences that the command begins and ends with.
    """

    values: Mapping[str, float]
    changes: Sequence[LineChange]
    games: int
    opponents: Sequence[str]
    test: Comparison
    out: Path
    findings: Sequence[str] = attrs.field(repr=False)
    ending: Ending = attrs.field(repr=False)

    def __str__(self) -> str:
        return "\n".join([*self.findings, "", str(self.test), "", *self.ending.lines()])

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them."""
        return {
            "values": dict(self.values),
            "changes": unstructure(self.changes),
            **outcome_keys(self.test, self.games, self.opponents),
            "out": str(self.out),
        }


@options("Search")
class TuneOptions(ImprovementOptions):
    constant: Sequence[str] = flag(  # type: ignore[assignment]
        "Search this one, perhaps from LOW to HIGH. Default: every upper-case number.",
        "NAME[=LOW..HIGH]",
        default=(),
    )

    def game_options(self) -> JsonObject:
        return {key: one for key, one in super().game_options().items() if key != CONSTANT}


@public(TuneOptions)
def tune(given: TuneOptions) -> Tuned:
    """Find better values for a bot's constants and test them, as `warcoach tune` does.

    It prints nothing, and edits no file. `opponent` may list several, with commas between. Any
    other keyword is an option of the game.
    """
    require_extra("learn", "warcoach tune", "cmaes", "numpy")
    from ...application.study.tune import Tuner

    shared, pace = given.keywords(), given.model_options()
    if not (script := shared["setups"][0].scripts.get(BOT)):
        raise SetupError("tune needs a bot of your own. Name its file with --bot.")
    constants = Constants(Path(script))
    wanted = [given.constant] if isinstance(given.constant, str) else given.constant
    ranges = dict(_range(constants, text) for text in wanted or _usual(constants))
    # A bot that has a playbook is tuned as it plays: with it.
    contract = contract_in(given.opened_game, given.opened_game.resolve(shared["setups"][0]), pace)
    advisor = PLAYBOOK if contract and contract.lessons else RULES
    arm = arm_of(advisor, pace, "none")
    learning = Learning(
        games=given.games,
        method=[f"{name} from {one.low:g} to {one.high:g}" for name, one in ranges.items()],
        constants={name: constants.named(name).number for name in ranges},
    )
    tuner = Tuner(**shared, as_written=arm, ranges=ranges)
    with given.opened("tune", tuner, learning) as (store, play):
        test, values = play(), values_in(store.learning.rules)
        changes = list(constants.changes(values)) if test.verdict == "helps" else []
        store.save(learning := attrs.evolve(store.learning, stage="done", changes=changes))
    against = against_words(learning.opponents)
    found = [f"  {line}" for line in found_sentences(learning) or ["those that the bot has"]]
    return Tuned(
        values=values,
        changes=changes,
        games=learning.played,
        opponents=learning.opponents,
        test=test,
        out=store.folder,
        findings=[f"The best values of {learning.played:,} games{against}:", *found],
        ending=learning_ending(learning, test.summary, quoted(store.folder)),
    )


def _usual(constants: Constants) -> Sequence[str]:
    """The upper-case numbers at the top of a file. Zeros are left out, and those never read."""
    found = [c for c in constants.all if "." not in c.inner and c.inner.isupper() and c.number]
    names = list(map(constants.short_name, [*filter(constants.is_read, found)] or found))
    if not 0 < len(names) <= _MOST_CONSTANTS:
        raise constants.missing(
            f"tune takes from 1 to {_MOST_CONSTANTS} upper-case numbers at the top of a bot's "
            f"files, as in ATTACK_FOOD = 40, and this bot has {len(names):,}. Name the ones to "
            "search with --constant NAME, or --constant Class.attribute."
        )
    return names


def _range(constants: Constants, text: str) -> "tuple[str, Range]":
    from ...domain.learn.optimizer import Range

    typed, has_range, ends = text.partition("=")
    constant = constants.named(typed.strip())
    name, value = constants.short_name(constant), constant.number
    if value and not has_range:
        return name, Range.around(value, _RATIO)
    if ends.count("..") != 1:
        why = "tune searches a range" if has_range else f"{name} is 0, or is not a plain number"
        raise SetupError(f"{why}, so give one, as in --constant {name}=1..10")
    low, high = (as_number(name, end) for end in ends.split(".."))
    if not low < high:
        raise SetupError(f"--constant {text}: the lower end comes first, and the two must differ.")
    whole = all(isinstance(one, int) for one in (low, high, 0 if value is None else value))
    # The search falls back on its start, and has played nothing outside the range.
    start = (low + high) / 2 if value is None else min(high, max(low, value))
    return name, Range(
        round(start) if whole else start, low, high, whole, 0 < _RATIO**2 * low <= high
    )
