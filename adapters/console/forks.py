"""Forks in the console: the command that makes one, and what one has changed."""

import re

import attrs

from ...domain.advisor.fields import Choice
from ...domain.frozen import JsonObject
from ...domain.replay.decisions import Decision
from ...domain.replay.labels import labelled, labels_in
from ...domain.replay.recording import Recording
from ...domain.replay.records import EndRecord, InputsRecord
from ...domain.study.ending import fork_ending
from ..wiring import game_names


def fork_flags(recording: Recording, decision: Decision) -> JsonObject:
    """What a fork of *decision* needs to `trust`, and a `change` to try. Or else `why_not`."""
    if (setup := recording.header.setup) is None:
        return {"why_not": "This record has no match to play on, so it cannot be forked."}
    if recording.damage or recording.end is None:
        return {"why_not": "Only a whole match can be forked."}
    if decision.landed_at is None:
        return {"why_not": "The match ended before this reply landed, so there is nothing to fork."}
    if decision.turn and decision.turn.source == "forced":
        return {"why_not": "There was only one legal action, so there is nothing to fork."}
    own_game = re.fullmatch(r"(\w[\w.]*):[\w.]+", setup.game, re.ASCII)
    trust = ["--run-bots"] * bool(recording.of_type(InputsRecord))
    if own_game and own_game[1] not in game_names():
        trust.append(f"--allow-game {setup.game}")
    return {"trust": trust, "change": _other_choice(recording, decision)}


def _other_choice(recording: Recording, decision: Decision) -> str | None:
    """Another plan. Every shell keeps single quotes in double ones, and the parser takes them."""
    contract, seen = recording.contract, decision.observation
    for name, field in contract.fields.items() if contract else ():
        for option in field.offered(name, seen) if seen and isinstance(field, Choice) else ():
            if option != (decision.plan or {}).get(name) and re.fullmatch(
                r"[\w -]+", name + option
            ):
                return f"--with \"{{'{name}': '{option}'}}\""
    return None


def fork_change(recording: Recording, replay: str) -> JsonObject | None:
    """Of a fork: the decision as it `was` and is `now`, and its `ending`. *replay* is quoted."""
    fork, end = recording.header.fork, recording.end
    changed = [one for one in recording.decisions() if fork and one.number == fork.decision]
    if not (fork and changed):
        return None
    ending = isinstance(end, EndRecord) and fork_ending(fork, end.result, end.state_hash, replay)
    labels = labels_in(recording.contract)
    was, now = labelled(fork.was, labels), labelled(changed[0].choice, labels)
    told = {"decision": fork.decision, "was": was, "now": now}
    return {**told, "ending": attrs.asdict(ending) if ending else None}
