"""Whether a stored study and a new one are the same experiment."""

from collections.abc import Sequence

import attrs

from ..frozen import Json, freeze
from ..structuring import unstructure
from ..text import quote
from .design import Study
from .progress import StudyProgress

_RELEASED_EVERY = 20.0


def with_stored_pace(stored: Study, study: Study) -> Study:
    """A study of 0.1.0, in which 20 s between requests was the default, goes on at that pace."""
    if stored.fingerprints or any(
        arm.model_options.every != _RELEASED_EVERY for arm in stored.arms
    ):
        return study
    every = study.arms[0].model_options.every or _RELEASED_EVERY
    arms = tuple(
        attrs.evolve(arm, model_options=attrs.evolve(arm.model_options, every=every))
        for arm in study.arms
    )
    return attrs.evolve(study, arms=arms)


def what_changed(stored: StudyProgress, study: Study) -> str | None:
    """The first thing that keeps *study* from going on with the *stored* games, if any.

    A study of version 0.1.0 has no fingerprints, so only its design can be compared.
    """
    was = stored.study
    # The most pairs that a comparison may play is a cap, like its budget.
    pairs = study.pairs if study.kind == was.kind == "compare" else was.pairs
    arms = list(was.arms)
    # More time would have changed no game in which every request was answered.
    if not any(tally.usage.unanswered for tally in stored.tallies):
        for at, (old, new) in enumerate(zip(was.arms, study.arms, strict=False)):
            longer = max(old.model_options.timeout, new.model_options.timeout)
            options = attrs.evolve(old.model_options, timeout=longer)
            arms[at] = attrs.evolve(old, model_options=options)
    same = attrs.evolve(
        was,
        name=study.name,
        pairs=pairs,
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
    if before and changed:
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
