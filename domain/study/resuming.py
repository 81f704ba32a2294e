"""Whether a stored study and a new one are the same experiment."""

from collections.abc import Iterable, Sequence

import attrs

from ..frozen import Json, freeze
from ..structuring import unstructure
from ..text import quote
from .design import Study
from .records import GameRecord


def what_changed(was: Study, study: Study, games: Iterable[GameRecord]) -> str | None:
    """The first thing that keeps *study* from going on with the *games* of *was*, if any."""
    # The most pairs that a comparison may play is a cap, like its budget.
    pairs = study.pairs if study.kind == was.kind == "compare" else was.pairs
    arms = list(was.arms)
    # More time would have changed no game in which every request was answered.
    if not any(game.usage.unanswered for game in games):
        for at, (old, new) in enumerate(zip(was.arms, study.arms, strict=False)):
            longer = max(old.model_options.timeout, new.model_options.timeout)
            options = attrs.evolve(old.model_options, timeout=longer)
            arms[at] = attrs.evolve(old, model_options=options)
    same = attrs.evolve(
        was,
        name=study.name,
        pairs=pairs,
        min_pairs=study.min_pairs,
        arms=arms,
        levels=study.levels,
        fingerprints=study.fingerprints,
    )
    if change := _edited_file(was, study) or _first_change(
        freeze(unstructure(same)), freeze(unstructure(study)), ""
    ):
        return change
    before, now = was.fingerprints, study.fingerprints
    changed = [name for name in {**before, **now} if before.get(name) != now.get(name)]
    if changed and not before:
        return f"the release that began it kept no record of {changed[0]}, which may have changed"
    if changed:
        return f"{' and '.join(changed[:3])} {'have' if changed[1:] else 'has'} changed"
    return None


def _edited_file(was: Study, now: Study) -> str | None:
    """A bot or a contract that has the same name as before, and other content."""
    for cell in range(now.cells if was.cells == now.cells else 0):
        (old_arm, old_setup), (arm, setup) = was.cell(cell), now.cell(cell)
        before, after = (freeze(unstructure(one.model_options)) for one in (old_arm, arm))
        if (
            arm.contract
            and arm.contract == old_arm.contract
            and before["contract"] != after["contract"]
        ):
            return f"the contract {arm.contract} has changed"
        for role, file in setup.files.items():
            old = old_setup.files.get(role)
            if not (isinstance(old, dict) and isinstance(file, dict)):
                continue
            if old.get("path") == file.get("path") and old.get("sha256") != file.get("sha256"):
                return f"the {role} {file.get('source')} has changed"
    return None


def _first_change(was: Json, now: Json, path: str) -> str | None:
    parts: Sequence[tuple[str, Json, Json]]
    if was == now:
        return None
    if isinstance(was, dict) and isinstance(now, dict):
        parts = [(f"{path}.{key}", was.get(key), now.get(key)) for key in {**was, **now}]
    elif isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now):
            return f"it has {len(was)} {path[1:]}, and this one has {len(now)}"
        parts = [(f"{path}[{at + 1}]", was[at], now[at]) for at in range(len(was))]
    else:
        return f"{path[1:]} is {quote(was)} there, and {quote(now)} here"
    return next(filter(None, (_first_change(old, new, at) for at, old, new in parts)), None)
