"""What an Arena replay holds: the referee that ran the match, and the acts of each tick."""

from collections.abc import Callable, Iterator, Sequence

from ...domain.arena.messages import Act, Malformed, read_action
from ...domain.arena.rules import MAX_ACTIONS, SLOTS, MatchRules
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.replay.recording import Recording
from ...domain.replay.records import ArenaHeader, Header, TickRecord
from ...domain.structuring import structure, unstructure
from ...ports.arena import ArenaBackend
from .referee import Acts, Referee


def arena_header(referee: Referee, version: str, bots: Sequence[str], *, rated: bool) -> Header:
    arena = ArenaHeader(bots=bots, rated=rated, rules=unstructure(referee.rules))
    return Header(arena=arena, game_version=version, setup=referee.setup)


def referee_of(recording: Recording, backend: ArenaBackend) -> Referee:
    """A referee at the start of the recorded match."""
    if (arena := recording.header.arena) is None:
        raise SetupError(f"{recording.source}: is not the replay of an Arena match.")
    rules = structure(arena.rules, MatchRules, f"{recording.source}: terms")
    return Referee(backend, recording.setup, rules)


def recorded_acts(recording: Recording) -> Iterator[Acts]:
    """The acts of each tick, up to the first that is damaged or out of order."""
    for tick, record in enumerate(recording.of_type(TickRecord)):
        if record.tick != tick or len(record.slots) != len(SLOTS):
            return
        if not all(map(_is_sound, record.slots)):
            return
        yield [_act(tick, account) for account in record.slots]


def arena_turns(
    recording: Recording, open_backend: Callable[[str], ArenaBackend], slot: int
) -> Iterator[tuple[JsonObject, Act | None]]:
    """For training: each whole observation of *slot* (0 or 1), with the act that answered it."""
    with referee_of(recording, open_backend(recording.setup.game)) as referee:
        for acts in recorded_acts(recording):
            if referee.result is not None:
                return
            yield referee.observe(slot), acts[slot]
            referee.advance(acts)


def _is_sound(account: JsonObject) -> bool:
    actions, cut = account.get("actions"), account.get("cut", 0)
    return isinstance(actions, list | None) and type(cut) is int and 0 <= cut <= MAX_ACTIONS


def _act(tick: int, account: JsonObject) -> Act | None:
    if (actions := account.get("actions")) is None:
        return None
    read = [Malformed(one) if isinstance(one, str) else read_action(one) for one in actions]
    return Act(tick, read, account.get("cut", 0))
