"""Studies and runs of `learn` in format 1, which 0.1.0 and 0.2.0 wrote, as today's format."""

from collections.abc import Callable
from contextlib import suppress

from ...domain.frozen import Json, JsonObject
from ...domain.learn.ending import OLD_SEARCH


def migrated(stored: JsonObject) -> JsonObject:
    """The content of a study.json."""
    # Only 0.1.0 has no fingerprints. It wrote its default pace, 20 s, as if it had been given.
    with suppress(KeyError, TypeError):  # Damage is reported when the study is read.
        if stored["version"] == 1 and "fingerprints" not in stored["study"]:
            for arm in stored["study"]["arms"]:
                if arm["coaching"]["every"] == 20:
                    arm["coaching"]["every"] = None
    return stored


def migrated_learning(stored: JsonObject) -> Json:
    """The `Learning` of a learn.json. The search of 0.2.0 was another, so it cannot go on."""
    old = stored.get("learning")
    if stored["version"] > 1 or not isinstance(old, dict):
        return old
    kept = {key: old[key] for key in ("games", "stage", "opponents", "rules", "file") if key in old}
    return {**kept, "method": [OLD_SEARCH], "played": old.get("games", 0)}


def line_migration(outdated_lines: int) -> Callable[[int, Json], Json]:
    """For the numbered lines of games.jsonl. It gives None for a game that must be played again.

    0.1.0 scored games that an outage had touched, and 0.2.0 marked its own as `server_up`. It also
    gave up the advised games among the *outdated_lines* of a study that it took over from 0.1.0.
    """

    def migrate(number: int, line: Json) -> Json:
        if isinstance(line, dict) and isinstance(usage := line.get("usage"), dict):
            is_trusted = line.pop("server_up", False) or "advisor" in line
            if number < outdated_lines or (usage.get("unanswered") and not is_trusted):
                return None
        return line

    return migrate
