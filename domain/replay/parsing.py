"""Read the lines of a replay. Older formats are migrated here, so nothing else knows a version."""

from collections.abc import Iterable

import attrs

from ..errors import SetupError, check_name
from ..frozen import Json, json_or_none
from ..game import NoticeKind
from ..policy.strategy import StrategySpec
from ..structuring import structure
from ..text import quote
from .decisions import NO_REPLY
from .recording import Recording
from .records import (
    FORMAT,
    KINDS,
    VERSION,
    ArenaEndRecord,
    EndRecord,
    ForkOrigin,
    Header,
    NoticeRecord,
    Record,
    ReplyRecord,
    TickRecord,
    TurnRecord,
)

_MATCH_RECORDS = {kind.tag: kind for kind in KINDS if kind not in (TickRecord, ArenaEndRecord)}
_ARENA_RECORDS = {kind.tag: kind for kind in (TickRecord, NoticeRecord, ArenaEndRecord)}


def parse_replay(source: str, first: bytes, rest: Iterable[bytes]) -> Recording:
    """The replay up to its first damaged line. Raises SetupError unless *first* is a header."""
    header, records, damage = _header(json_or_none(first), source), list[Record](), None
    for number, line in enumerate(rest, 2):
        try:
            if line.strip():
                records.append(_record(json_or_none(line), header))
        except SetupError:
            state = "damaged" if line.endswith(b"\n") else "cut short"
            damage = f"line {number} is {state}"
            break
    return _with_old_fork_mended(Recording(source, header, records, damage))


def _header(line: Json, source: str) -> Header:
    if not isinstance(line, dict) or line.get("format") != FORMAT:
        raise SetupError(f"{source}: is not a warcoach replay: its first line is no replay header.")
    if line.get("version") not in range(1, VERSION + 1):
        raise SetupError(
            f"{source}: has replay format {quote(line.get('version'))}, and this warcoach reads "
            f"formats up to {VERSION}. Upgrade warcoach."
        )
    header = structure({key: value for key, value in line.items() if key != "t"}, Header, source)
    # Before format 3 conditions meant other things, and advice did not end when it was forbidden.
    if header.version < 3 and any(
        (header.contract or {}).get(key) for key in ("playbook", "watch")
    ):
        header = attrs.evolve(header, as_recorded=True)
    return _from_format_1(header) if header.version == 1 else header


def _record(line: Json, header: Header) -> Record:
    if not isinstance(line, dict):
        raise SetupError("it is not a JSON object")
    if line.get("game_seconds") is None and header.setup is None:
        line = {**line, "game_seconds": 0.0}  # Format 1 has none before an advisor's first tick.
    if header.setup is not None and None in (line.get("tick"), line.get("game_seconds")):
        raise SetupError("it has no tick or no game_seconds")
    kinds, tag = _ARENA_RECORDS if header.arena else _MATCH_RECORDS, str(line.pop("t", None))
    check_name("type of record", tag, kinds)
    record: Record = structure(line, kinds[tag])
    if isinstance(record, NoticeRecord) and "kind" not in line:
        return attrs.evolve(record, kind=_kind_of_old_notice(record.text))
    return record


def _kind_of_old_notice(text: str) -> NoticeKind:
    """Before format 3 only its wording told."""
    first = text.strip().partition("\n")[0]
    if " prints: " in first or " says: " in first:
        return "output"
    if first.endswith("raised an exception.") or first.startswith("Traceback"):
        return "exception"
    return "failure" if " has stopped: " in first or first.endswith(" in all") else "note"


def _from_format_1(header: Header) -> Header:
    header = attrs.evolve(header, view_version="1", first_verdicts_only=True)
    if header.options is None or header.manual:
        return header
    # It kept the levers that an advisor was given, and ignored.
    options = attrs.evolve(header.options, strategy=StrategySpec(header.options.strategy.text))
    return attrs.evolve(header, options=options, steps_per_hash=25)


def _with_old_fork_mended(stored: Recording) -> Recording:
    """A fork of format 1 names no origin, and its status counts each `NO_REPLY` as a failure."""
    end = stored.end
    status = end.status if isinstance(end, EndRecord) else {}
    replies = [record.reply for record in stored.of_type(ReplyRecord) if record.reply]
    replies += [one.reply for turn in stored.of_type(TurnRecord) for one in turn.attempts]
    if NO_REPLY not in (status.get("last_failure"), *(reply.failure for reply in replies)):
        return stored
    records = list(stored.records)
    if isinstance(end, EndRecord):
        outcomes = [one.outcome for one in stored.decisions() if one.outcome != "unasked"]
        counts = {"asked": len(outcomes), "failed": outcomes.count("failed")}
        # A listing reads the last line alone, which is not enough to count again.
        status = {**status, **(counts if replies else {"failed": None})}
        records[-1] = attrs.evolve(end, status=status)
    header = attrs.evolve(stored.header, fork=stored.header.fork or ForkOrigin())
    return attrs.evolve(stored, header=header, records=records)
