"""Play an Arena match again from its recorded acts: to verify it, draw it or learn from it."""

from collections.abc import Callable, Iterator, Sequence

import attrs

from ...domain.arena.messages import Act, Malformed, read_action
from ...domain.arena.rules import MAX_ACTIONS, SLOTS, MatchRules
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.replay.recording import Recording, first_difference, header, repeats
from ...domain.structuring import structure, unstructure
from ...ports.arena import ArenaBackend
from ..match.verify import Verification
from .referee import Acts, Referee

OpenBackend = Callable[[str], ArenaBackend]


class _Damaged(ValueError):
    pass


def arena_header(referee: Referee, version: str, bots: Sequence[str], *, rated: bool) -> JsonObject:
    arena = {"bots": list(bots), "rated": rated, "terms": unstructure(referee.terms)}
    return header(arena=arena, game_version=version, setup=unstructure(referee.setup))


def is_arena(recording: Recording) -> bool:
    return "arena" in recording.header


def verify_arena(recording: Recording, open_backend: OpenBackend) -> Verification:
    """The referee judges each recorded act again, and must write the very same records."""
    found = Verification(verdict="incomplete")
    ended = False
    with _referee(recording, open_backend) as referee:
        for record in filter(repeats, recording.records):
            found = attrs.evolve(found, tick=referee.tick, game_seconds=referee.game_ms / 1000)
            if ended:
                return _diverged(found, "the file goes on after the end of the match")
            ended = referee.decision is not None
            if difference := _repeat(referee, record):
                made_with = recording.header.get("game_version")
                if made_with != (version := open_backend(referee.setup.game).info.version):
                    difference += f". It was recorded with version {made_with}, not {version}"
                return _diverged(found, difference)
            found = attrs.evolve(found, records=found.records + 1)
    if ended and recording.damage:
        return _diverged(found, "the file goes on after the end of the match")
    if ended:
        return attrs.evolve(found, verdict="identical")
    detail = recording.damage or "the file stops before the end of the match"
    return attrs.evolve(found, detail=detail)


def arena_moments(
    recording: Recording, open_backend: OpenBackend, every: int = 5
) -> Iterator[Referee]:
    """The referee as it stands at one tick in *every*, and at the last that can be read."""
    with _referee(recording, open_backend) as referee:
        for acts in _readable_acts(recording, referee):
            if referee.tick % every == 0:
                yield referee
            referee.advance(acts)
        yield referee


def arena_turns(
    recording: Recording, open_backend: OpenBackend, slot: int
) -> Iterator[tuple[JsonObject, Act | None]]:
    """For training: each whole observation of *slot* (0 or 1), with the act that answered it."""
    with _referee(recording, open_backend) as referee:
        for acts in _readable_acts(recording, referee):
            yield referee.observe(slot), acts[slot]
            referee.advance(acts)


def _referee(recording: Recording, open_backend: OpenBackend) -> Referee:
    arena, setup = recording.header.get("arena"), recording.setup
    if not isinstance(arena, dict):
        raise SetupError(f"{recording.source}: is not the replay of an Arena match.")
    terms = structure(arena.get("terms"), MatchRules, f"{recording.source}: terms")
    return Referee(open_backend(setup.game), setup, terms)


def _diverged(found: Verification, detail: str) -> Verification:
    return attrs.evolve(found, verdict="diverged", detail=detail)


def _repeat(referee: Referee, record: JsonObject) -> str | None:
    if referee.decision is not None:
        return first_difference(record, referee.closing_record())
    if record["t"] != "tick":
        return "the file ends the match here, but the match goes on"
    try:
        repeated = referee.play(_acts(record))
    except _Damaged:
        return "the actions of this tick are damaged"
    return first_difference(_by_slot(record), _by_slot(repeated))


def _by_slot(record: JsonObject) -> JsonObject:
    """So that a difference is told by its slot and key."""
    return {**record, "slots": {str(slot + 1): record["slots"][slot] for slot in SLOTS}}


def _readable_acts(recording: Recording, referee: Referee) -> Iterator[Acts]:
    for record in recording.of_type("tick"):
        if referee.decision is not None or record["tick"] != referee.tick:
            return
        try:
            yield _acts(record)
        except _Damaged:
            return


def _acts(record: JsonObject) -> Acts:
    slots = record.get("slots")
    if not isinstance(slots, list) or [type(slot) for slot in slots] != [dict, dict]:
        raise _Damaged
    return [_act(record["tick"], account) for account in slots]


def _act(tick: int, account: JsonObject) -> Act | None:
    actions: Json = account.get("actions")
    cut = account.get("cut", 0)
    if actions is None:
        return None
    if not isinstance(actions, list) or type(cut) is not int or not 0 <= cut <= MAX_ACTIONS:
        raise _Damaged
    return Act(tick, [Malformed(a) if isinstance(a, str) else read_action(a) for a in actions], cut)
