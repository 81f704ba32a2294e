"""A replay's frames and decisions, against the match that made it."""

import codecs
import math
import shutil

import pytest

from warcoach import Advisor, JsonlSink, Observation, Setup
from warcoach.adapters.console import sessions
from warcoach.adapters.console.sessions import FrameSource
from warcoach.adapters.llm import ScriptedClient
from warcoach.adapters.wiring import open_game
from warcoach.application.match.run import MatchRun
from warcoach.application.recorder import Recorder
from warcoach.tests.helpers.colony import COLONY, GROW, Answers, ColonyGame
from warcoach.tests.helpers.console import COLONY_GAME, Console, record, record_arena, rewrite


def test_the_frames_add_up_to_the_scenes_of_the_match(console, folder):
    game, scenes = open_game("rts"), {}
    setup = game.resolve(Setup(game="rts", minutes=1.5))
    with (
        JsonlSink(folder / "a.jsonl") as sink,
        MatchRun(game, setup, write=Recorder(sink).write) as run,
    ):
        run.finish(
            watch=lambda m=run.match: (
                m.game_seconds % 10 or scenes.update({m.game_seconds: m.scene()})
            )
        )
    frames, board, problem = console.film("a.jsonl")
    assert (problem, board) == (None, list(run.match.board().rows))
    assert [frame["t"] for frame in frames] == list(range(91))
    pieces, looks = {}, []
    for frame in frames:
        looks += frame["looks"]
        pieces = {number: row for number, row in pieces.items() if number not in frame["gone"]}
        pieces |= {row[0]: row for row in frame["set"]}
        if scene := scenes.pop(frame["t"], None):
            drawn = {(n, looks[look][0], x, y) for n, look, x, y, *_ in pieces.values()}
            assert drawn == {(p.id, p.label, round(p.x, 2), round(p.y, 2)) for p in scene.pieces}
            assert frame["gauges"] == scene.gauges
    assert not scenes


def test_a_decision_has_the_whole_prompt_that_was_sent(console, folder):
    for game, setup in (("rts", {"minutes": 0.2}), ("skirmish", {"minutes": 0.1})):
        llm = ScriptedClient(["nonsense"])
        record(folder / f"{game}.jsonl", game, llm, **setup)
        match = console.get("replay", path=f"{game}.jsonl")
        assert match["decisions"][0]["fate"] == "failed"
        found = console.get("decision", session=match["session"], number=1)
        shown = [message["content"] for message in found["prefix"]] + [found["view"]]
        assert shown == [message.content for message in llm.prompts[0].messages]
        assert found["attempts"][0]["reply"]["completion"]["text"] == "nonsense"


def test_a_veto_belongs_to_the_plan_that_it_overruled(console, rts):
    marks = console.get("replay", path=rts.name)["decisions"][:3]
    assert [(mark["t"], mark["fate"]) for mark in marks] == [
        *((0, "corrected"), (20, "failed"), (40, "clean"))
    ]
    assert [mark["vetoed"] for mark in marks[:2]] == [True, False]


def without_pictures(records):
    records[:] = [record for record in records if record["t"] != "frames"]


def test_a_match_that_goes_another_way_is_shown_only_as_far_as_it_is_proven(console, folder, rts):
    record_arena(folder / "arena.jsonl", ["ann", "bob"])
    frames, _, problem = console.film("arena.jsonl")
    assert (frames[-1]["t"], problem) == (30, None)

    def alter(records):
        without_pictures(records)
        records[0]["game_version"] = "0"
        [record for record in records if "hash" in record][2]["hash"] = "other"

    for path, last_proven in ((rts, 20), (folder / "arena.jsonl", 9)):
        rewrite(path, alter)
        frames, _, problem = console.film(path.name)
        assert frames[-1]["t"] == last_proven
        assert "goes another way" in problem and "It was recorded with version 0" in problem


@pytest.mark.parametrize("game", ["rts", "skirmish", "openspiel:tic_tac_toe"])
def test_a_replay_outlives_its_bots(console, folder, game):
    if game.startswith("openspiel"):
        pytest.importorskip("pyspiel")
    record(folder / "a.jsonl", game, minutes=3)
    played, board, _ = console.film("a.jsonl")
    # With another seed the match goes another way, as it does once a bot has been retuned.
    shutil.copy(folder / "a.jsonl", folder / "b.jsonl")
    rewrite(folder / "b.jsonl", lambda records: records[0]["setup"].update(seed=5, side=1))
    kept, kept_board, problem = console.film("b.jsonl")
    assert (kept_board, problem) == (board, None)
    assert len(kept) >= min(30, len(played) - 1)
    for key in ("t", "text", "gauges"):
        assert kept[-1][key] == played[-1][key]
    ours, theirs = positions(played), positions(kept)
    assert ours.keys() == theirs.keys()
    assert all(math.dist(ours[key], theirs[key]) < 0.4 for key in ours)


def positions(frames):
    found = {}
    for frame in frames:
        found |= {key: (x, y) for key, _, x, y, *_ in frame["set"]}
        found = {key: place for key, place in found.items() if key not in frame["gone"]}
    return found


def test_a_half_written_replay_is_shown_as_far_as_it_goes(console, rts, rts_bytes):
    rts.write_bytes(rts_bytes[: rts_bytes.index(b'"decision":4')])
    match = console.get("replay", path=rts.name)
    assert match["damage"].endswith("cut short") and len(match["decisions"]) == 3
    frames, _, problem = console.film(rts.name)
    assert (frames[-1]["t"], problem) == (match["seconds"], None)
    decision = console.get("decision", session=match["session"], number=1)
    assert "whole match" in decision["fork"]["why_not"]
    rts.write_bytes(rts_bytes[:9])
    assert "half-written" in console.get("replay", 422, path=rts.name)["error"]


def test_a_replay_that_an_editor_saved_is_the_same(console, folder, rts, rts_bytes):
    (folder / "b.jsonl").write_bytes(codecs.BOM_UTF8 + rts_bytes.replace(b"\n", b"\r\n") + b"\r\n")
    assert console.film("b.jsonl") == console.film(rts.name)
    assert [row["result"] for row in console.get("replays")["rows"]] == ["draw", "draw"]


def test_a_record_that_makes_no_sense_is_damage(console, rts):
    rewrite(rts, lambda records: records[-1]["status"].update(failed=float("nan")))
    assert console.get("replay", path=rts.name)["failed"] is None
    rewrite(rts, lambda records: next(r for r in records if r["t"] == "reply").update(reply=7))
    match = console.get("replay", path=rts.name)
    assert match["damage"].endswith("is damaged") and len(match["decisions"]) == 1


def test_a_stored_file_loads_no_code_unasked(folder):
    record(folder / "own.jsonl", COLONY_GAME, Answers(GROW))
    with Console(folder) as wary:
        session = wary.get("replay", path="own.jsonl")["session"]
        batch = wary.get("frames", session=session, **{"from": 0})
        assert "--allow-game" in batch["coarse_because"]
        assert batch["frames"][0]["text"] == "0 food"
        assert wary.get("replay", path="own.jsonl")["decisions"]


def test_an_embedded_advisors_record_has_decisions_and_no_map(console, folder):
    llm = Answers(GROW)
    with JsonlSink(folder / "bot.jsonl") as sink:
        Advisor(llm, COLONY, sink=sink, latency=0, strategy="Farm.").tick(5, Observation)
    match = console.get("replay", path="bot.jsonl")
    found = console.get("decision", session=match["session"], number=1)
    assert (match["kind"], found["plan"]) == ("advisor", {"stance": "grow"})
    assert found["prefix"][0]["content"] == llm.prompts[0].messages[0].content
    assert console.film("bot.jsonl") == ([], None, None)


def test_a_match_that_is_left_halfway_is_closed(folder, monkeypatch):
    closed = []
    record(folder / "a.jsonl", COLONY_GAME)
    monkeypatch.setattr(sessions, "_SLICE_SECONDS", 0)
    monkeypatch.setattr(
        "warcoach.tests.helpers.colony.ColonyMatch.close", lambda _: closed.append(1)
    )
    stored = sessions.ReplaySessions(FrameSource(lambda _: ColonyGame(), None))
    session = stored.open(folder / "a.jsonl")
    session.frames(0)
    stored.close_abandoned()
    assert not closed
    stored.close_abandoned(idle_seconds=0)
    assert closed == [1]
    assert stored.get(session.id) is None


def test_a_replay_stays_open_across_a_restart(folder, rts):
    with Console(folder) as first:
        session = first.get("replay", path=rts.name)["session"]
    with Console(folder) as second:
        assert second.get("decision", session=session, path=rts.name, number=2)["fate"] == "failed"
        assert second.get("frames", session=session, path=rts.name, **{"from": 5})["frames"]


def test_a_fork_of_format_1_reports_no_failure_that_never_was(console, rts):
    def as_released(records):
        for line in records:
            if line["t"] == "reply" and line["decision"] > 3:
                line.update(reply={"failure": "no reply in this fork"}, plan=None)
        records[-1]["status"].update(failed=4, last_failure="no reply in this fork")

    rewrite(rts, as_released)
    match = console.get("replay", path=rts.name)
    assert (match["is_fork"], match["failed"], match["asked"]) == (True, 1, 3)
    assert console.get("replays")["rows"][0]["failed"] is None


def test_an_exported_file_is_no_damaged_match(console, folder):
    (folder / "chats.jsonl").write_text('{"messages": []}\n')
    (row,) = console.get("replays")["rows"]
    assert row["kind"] == "export" and "unreadable" not in row


def test_chess_is_drawn_as_a_board():
    pytest.importorskip("pyspiel")
    match = (game := open_game("openspiel:chess")).start(game.resolve(Setup(game=game.info.name)))
    assert match.scene().text.splitlines()[6:8] == ["2  P P P P P P P P", "1  R N B Q K B N R"]
