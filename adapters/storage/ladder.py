"""A ladder in SQLite: its rules, each version of each bot, the results, and hosted players."""

import hashlib
import json
import re
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import attrs

from ...domain.arena.ladder import Fixture, LadderGame, LadderRules, MatchReport
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.structuring import structure, unstructure
from ...domain.text import quote
from .locks import open_database
from .paths import failing_as, no_links

LADDER_FILE = "ladder.db"
REPLAYS_FOLDER = "replays"
VERSION = 1
_APPLICATION_ID = 0x57434C44  # WCLD
_PLAYER_NAME = re.compile(r"\w[\w.-]{0,31}")
_TABLES = (
    "rules (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL)",
    "players (name TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE)",
    """bots (label TEXT PRIMARY KEY, name TEXT NOT NULL, version INTEGER NOT NULL,
        digest TEXT NOT NULL, added REAL NOT NULL, archive BLOB, UNIQUE (name, version))""",
    """games (id INTEGER PRIMARY KEY, round INTEGER NOT NULL,
        first TEXT NOT NULL REFERENCES bots, second TEXT NOT NULL REFERENCES bots,
        finished REAL NOT NULL, report TEXT NOT NULL, UNIQUE (round, first, second))""",
)
_GAMES = "SELECT id, round, first, second, report FROM games"
_OF_PLAYER = "SELECT label FROM bots WHERE name = :player"


def name_in(label: str) -> str:
    return label.rpartition("@")[0]


class LadderStore:
    """Each call is one transaction, so it is safe from any thread or process, and across a crash.

    Without *writable* it opens only a ladder that exists, and never changes it.
    """

    def __init__(self, folder: str | PathLike[str], *, writable: bool = False) -> None:
        self.folder = Path(folder)
        self.path = self.folder / LADDER_FILE
        self._mode: Literal["ro", "rwc"] = "rwc" if writable else "ro"
        if writable:
            with failing_as(f"{folder}: cannot hold a ladder"):
                no_links(self.folder.parent, self.folder.name, REPLAYS_FOLDER)
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise SetupError(f"There is no ladder in {folder}. Name two or more bots to start one.")
        with self._transaction(writes=writable) as db:
            if writable and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for table in _TABLES:
                    db.execute(f"CREATE TABLE {table}")
                db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {VERSION}")
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise SetupError(f"{self.path}: is not a warcoach ladder.")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
                raise SetupError(
                    f"{self.path}: has ladder format {version}, and this warcoach reads format "
                    f"{VERSION}. Upgrade warcoach."
                )

    def rules(self) -> LadderRules | None:
        with self._transaction() as db:
            row = db.execute("SELECT json FROM rules").fetchone()
            return (
                structure(json.loads(row[0]), LadderRules, f"{self.path}: rules") if row else None
            )

    def set_rules(self, rules: LadderRules) -> None:
        """Rules may change only until the first game has been played under them."""
        stored = self.rules()
        if stored is not None and self.game_count():
            was, now = _flat(stored), _flat(rules)
            if key := next((key for key in now if was[key] != now[key]), None):
                raise SetupError(
                    f"the ladder in {self.folder} was played with {key} {json.dumps(was[key])}, "
                    f"not {json.dumps(now[key])}. Give the same, or another folder to --out."
                )
        with self._transaction(writes=True) as db:
            db.execute("REPLACE INTO rules VALUES (1, ?)", [json.dumps(unstructure(rules))])

    def enter(self, name: str, *fingerprints: object) -> str:
        """The label of the version of *name* with these, which is added if it is new."""
        whole = digest(fingerprints)
        with self._transaction(writes=True) as db:
            # 0.1.0 stored the first alone. It cannot be migrated sooner: the rest needs the bot.
            migration = "UPDATE bots SET digest = ? WHERE name = ? AND digest = ?"
            db.execute(migration, [whole, name, fingerprints[0]])
            query = "SELECT label FROM bots WHERE name = ? AND digest = ?"
            known = db.execute(query, [name, whole]).fetchone()
            return str(known[0]) if known else _add_version(db, name, whole, None)

    def upload(self, player: str, archive: bytes) -> str:
        with self._transaction(writes=True) as db:
            return _add_version(db, player, hashlib.sha256(archive).hexdigest(), archive)

    def upload_times(self, player: str) -> list[float]:
        return self._column("SELECT added FROM bots WHERE name = ?", player)

    def archive(self, label: str) -> bytes:
        return bytes(self._column("SELECT archive FROM bots WHERE label = ?", label)[0])

    def bots(self) -> list[str]:
        return self._column("SELECT label FROM bots ORDER BY name, version")

    def latest_uploads(self) -> list[str]:
        """One for each player that has a token."""
        query = "SELECT label, max(version) FROM bots JOIN players USING (name) GROUP BY name"
        return self._column(query)

    def add_game(self, fixture: Fixture, report: MatchReport) -> LadderGame:
        """Paths are kept relative to the folder, so that it can be moved."""
        inside = attrs.evolve(
            report, replay=self._inside(report.replay), logs=list(map(self._inside, report.logs))
        )
        with self._transaction(writes=True) as db:
            values = [*fixture, time.time(), json.dumps(unstructure(inside))]
            db.execute("INSERT OR IGNORE INTO games VALUES (NULL, ?, ?, ?, ?, ?)", values)
            query = f"{_GAMES} WHERE round = ? AND first = ? AND second = ?"
            return self._played(*db.execute(query, fixture).fetchone())

    def game_count(self) -> int:
        return int(self._column("SELECT count(*) FROM games")[0])

    def games(
        self, player: str | None = None, before: int | None = None, limit: int = -1
    ) -> list[LadderGame]:
        """The newest first. A report's paths are relative to `folder`."""
        query = f"""{_GAMES} WHERE (:before IS NULL OR id < :before)
            AND (:player IS NULL OR first IN ({_OF_PLAYER}) OR second IN ({_OF_PLAYER}))
            ORDER BY id DESC LIMIT :limit"""
        with self._transaction() as db:
            rows = db.execute(query, {"player": player, "before": before, "limit": limit})
            return [self._played(*row) for row in rows]

    def game(self, number: int) -> LadderGame | None:
        with self._transaction() as db:
            row = db.execute(f"{_GAMES} WHERE id = ?", [min(number, 2**62)]).fetchone()
            return self._played(*row) if row else None

    def issue_token(self, player: str) -> str:
        """Only its hash is kept. It replaces any token that *player* had."""
        if not _PLAYER_NAME.fullmatch(player):
            raise SetupError(
                f"a player's name is 1 to 32 letters, digits, dots and dashes, not {quote(player)}."
            )
        token = f"wc_{secrets.token_urlsafe(32)}"
        with self._transaction(writes=True) as db:
            db.execute("REPLACE INTO players VALUES (?, ?)", [player, _hashed(token)])
        return token

    def revoke_token(self, player: str) -> bool:
        with self._transaction(writes=True) as db:
            return db.execute("DELETE FROM players WHERE name = ?", [player]).rowcount > 0

    def player_with(self, token: str) -> str | None:
        names = self._column("SELECT name FROM players WHERE token_sha256 = ?", _hashed(token))
        return str(names[0]) if names else None

    def _column(self, query: str, *values: str) -> list[Any]:
        with self._transaction() as db:
            return [row[0] for row in db.execute(query, values)]

    def _inside(self, path: str) -> str:
        return Path(path).resolve().relative_to(self.folder.resolve()).as_posix()

    def _played(self, number: int, round_: int, first: str, second: str, report: str) -> LadderGame:
        found = structure(json.loads(report), MatchReport, f"{self.path}: game {number}")
        return LadderGame(number, Fixture(round_, first, second), found)

    @contextmanager
    def _transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with closing(open_database(self.path, self._mode, wait_seconds=30)) as db, db:
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield db
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise SetupError(f"{self.path}: cannot be used: {error}.") from None


def _add_version(db: sqlite3.Connection, name: str, digest: str, archive: bytes | None) -> str:
    version = db.execute("SELECT count(*) + 1 FROM bots WHERE name = ?", [name]).fetchone()[0]
    label = f"{name}@{version}"
    values = [label, name, version, digest, time.time(), archive]
    db.execute("INSERT INTO bots VALUES (?, ?, ?, ?, ?, ?)", values)
    return label


def _hashed(token: str) -> str:
    """A token is 256 random bits, so a salt or a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _flat(rules: LadderRules) -> dict[str, object]:
    told = json.loads(json.dumps(unstructure(rules)))
    match_rules = told.pop("terms")
    return {**told, **match_rules}
