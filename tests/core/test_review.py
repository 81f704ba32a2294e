"""`warcoach review`, on matches whose faults are known."""

import pytest

import warcoach
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.command import last_json
from warcoach.tests.helpers.command import warcoach as command
from warcoach.tests.helpers.pages import ROOT
from warcoach.tests.helpers.replays import lines_of, verified

CARELESS = """
from openwar3 import Bot

class Careless(Bot):
    def on_tick(self, g):
        hall = g.my_buildings(["htow"])[0]
        if 30 <= g.clock() < 40:
            g.train(hall, "hfoo")
        if 50 <= g.clock() < 50.1:
            raise KeyError("no plan")
        if not g.queue(hall):
            g.train(hall, "hpea")
        if g.clock() < 2:
            g.gather(g.my_workers(), g.nearest(g.gold_mines(), hall))
"""


def by_kind(review):
    return {finding.kind: finding for finding in reversed(review.findings)}


def test_a_careless_bots_faults_are_found_at_their_times(tmp_path):
    (tmp_path / "bot.py").write_text(CARELESS)
    played = warcoach.play(bot=str(tmp_path / "bot.py"), minutes=4, opponent="idle", out=tmp_path)
    (tmp_path / "bot.py").unlink()
    review = warcoach.review(played.replay)
    found = by_kind(review)
    assert review.findings[0].kind == "error" and "KeyError: 'no plan'" in found["error"].text
    assert found["error"].at == pytest.approx(50, abs=0.5)
    refusals = {one.text.split(" (")[0]: one.at for one in review.findings if one.kind == "refused"}
    assert refusals["Refused 50 time(s): train hfoo"] == 30
    assert found["idle_workers"].at == pytest.approx(17, abs=2)  # The first new peasant.
    assert "Up to 7 worker" in found["idle_workers"].text
    assert "Unspent gold" in found["unspent_gold"].text
    assert "fight" not in found
    assert verified(played.replay).verdict == "identical"
    printed = command("review", played.replay, "--json", cwd=tmp_path)
    assert last_json(printed) == review.to_dict()


def test_a_lost_fight_comes_with_the_turn_of_the_lead(tmp_path):
    bot = str(ROOT / "examples/bots/army_bot.py")
    played = warcoach.play(bot=bot, opponent="level-5", minutes=7, out=tmp_path)
    review = warcoach.review(played.replay)
    lead, fight = review.findings[:2]
    assert (lead.kind, fight.kind) == ("lead", "fight") and "The enemy" in lead.text
    death = next(e for e in lines_of(played.replay, "event") if e["text"] == "we lost the Paladin")
    assert fight.at <= lead.at <= death["game_seconds"] < fight.at + 60
    assert "1 Paladin" in fight.text and "food" in by_kind(review)
    assert len(str(review).splitlines()) <= 26


def test_failed_requests_come_with_the_advice_in_force(tmp_path):
    llm = ScriptedClient([{"posture": "attack"}, "no idea"])
    played = warcoach.play(llm=llm, minutes=1, every=20, out=tmp_path)
    failed = by_kind(warcoach.review(played.replay))["requests"]
    assert failed.at == 20 and failed.advice.startswith("posture attack (vetoed: ")


def test_a_match_that_goes_another_way_yields_no_findings_of_the_game(tmp_path):
    replay = warcoach.play(minutes=6, out=tmp_path).replay
    assert warcoach.review(replay).findings
    replay.write_text(replay.read_text().replace('"seed":1,', '"seed":2,', 1))
    review = warcoach.review(replay)
    assert not review.findings and "goes another way" in str(review)


def test_a_game_with_no_reviewer_still_has_a_lead(tmp_path):
    played = warcoach.play("skirmish", "fake", out=tmp_path)
    assert played.outcome.result == "loss"
    review = warcoach.review(played.replay)
    assert "The enemy took the lead" in by_kind(review)["lead"].text and review.gauges


STUCK = """
from openwar3 import Bot

class Stuck(Bot):
    def on_tick(self, g):
        hall = g.my_buildings(["htow"])[0]
        g.train(hall, "hpea")  # refused for most of the time, and harmless
        g.build_near(g.my_workers()[0], "hars", hall.x, hall.y)
        if g.clock() > 85:
            g.research(hall, "Rhme")
"""


def test_a_stall_names_its_prerequisite_and_polling_is_no_finding(tmp_path):
    (tmp_path / "bot.py").write_text(STUCK)
    played = warcoach.play(bot=tmp_path / "bot.py", minutes=1.5, opponent="idle", out=tmp_path)
    review = warcoach.review(played.replay)
    assert "build Arcane Sanctum was refused (it needs Keep)" in by_kind(review)["stall"].text
    refused = [one.text.split(": ")[1] for one in review.findings if one.kind == "refused"]
    assert [text.split(" (")[0] for text in refused] == ["build hars", "research Rhme"]


def test_the_build_order_tells_the_coach_from_the_bot(tmp_path):
    llm, bot = ScriptedClient([{"keep": {"hlum": 1}}]), ROOT / "examples/ordinary/human_bot.py"
    played = warcoach.play(bot=bot, llm=llm, minutes=1.5, opponent="idle", out=tmp_path)
    review = warcoach.review(played.replay)
    assert [*review.purchases["coach"]] == ["Lumber Mill"] and "Lumber Mill (coach)" in str(review)
    assert "Peasant" in review.purchases["bot"]


def test_the_warnings_of_a_model_that_was_down_are_not_logged_again(tmp_path, caplog):
    played = warcoach.play(llm=ScriptedClient(["no idea"]), minutes=1, every=10, out=tmp_path)
    assert caplog.records
    caplog.clear()
    assert "requests" in by_kind(warcoach.review(played.replay)) and not caplog.records
