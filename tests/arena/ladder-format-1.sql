-- A dump of a ladder in format 1, which every later release must open. Never change it.
PRAGMA application_id = 1464028228;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE bots (label TEXT PRIMARY KEY, name TEXT NOT NULL, version INTEGER NOT NULL,
        digest TEXT NOT NULL, added REAL NOT NULL, archive BLOB, UNIQUE (name, version));
INSERT INTO "bots" VALUES('alice@1','alice',1,'f8d6a43964d61df9004104ac25d599fb5625c561a01f74da7f6b7fa913be3b69',1.79869562412748026848e+09,X'504B03041400000008000C2D9F5D96921A0E070000000500000006000000626F742E70792B482C2EE60200504B010214031400000008000C2D9F5D96921A0E0700000005000000060000000000000000000000800100000000626F742E7079504B05060000000001000100340000002B0000000600626F742E7079');
INSERT INTO "bots" VALUES('house:rules@1','house:rules',1,'0',1.79869562412865447998e+09,NULL);
CREATE TABLE games (id INTEGER PRIMARY KEY, round INTEGER NOT NULL,
        first TEXT NOT NULL REFERENCES bots, second TEXT NOT NULL REFERENCES bots,
        finished REAL NOT NULL, report TEXT NOT NULL, UNIQUE (round, first, second));
INSERT INTO "games" VALUES(1,0,'alice@1','house:rules@1',1.79869562413744330406e+09,'{"winner": 1, "ended_by": "time", "game_seconds": 1.0, "state_hash": "0", "map": "crossing", "races": ["human", "orc"], "replay": "replays/0.jsonl", "logs": ["replays/0.1.log", "replays/0.2.log"], "errors": [0, 0], "skipped": [0, 0], "faults": [0, 0]}');
INSERT INTO "games" VALUES(2,0,'house:rules@1','alice@1',1.79869562414765787125e+09,'{"winner": 2, "ended_by": "time", "game_seconds": 1.0, "state_hash": "0", "map": "crossing", "races": ["human", "orc"], "replay": "replays/1.jsonl", "logs": ["replays/1.1.log", "replays/1.2.log"], "errors": [0, 0], "skipped": [0, 0], "faults": [0, 0]}');
CREATE TABLE players (name TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE);
INSERT INTO "players" VALUES('alice','0f35d0ae14518b96bd6d3fec3ca15801fd58c9e048b1ccdea11a71378f2acdc9');
CREATE TABLE rules (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL);
INSERT INTO "rules" VALUES(1,'{"game": "rts", "seed": 1, "minutes": 5.0, "maps": ["crossing", "marsh"], "races": ["orc"], "terms": {"lockstep": true, "tick_ms": 200, "actions_per_tick": 32, "actions_per_minute": null, "wait_seconds": 30.0, "bank_seconds": null}}');
COMMIT;
