"""With `playbook_plays`, the playbook goes on beneath a model, which only overrides it."""

import re

import attrs
import pytest

import warcoach
from warcoach import Advisor, Choice, Contract, Counts, Observation, ProviderError, Rule, SetupError
from warcoach.application.sources import BlockingSource, Link
from warcoach.domain.llm.options import ModelOptions
from warcoach.testing import ScriptedClient
from warcoach.tests.core.test_at_once import CONTRACT as GUARDS
from warcoach.tests.core.test_at_once import Duel, by_plain_code, played
from warcoach.tests.helpers.command import warcoach as command
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.replays import verified

DUEL = "warcoach.tests.core.test_at_once:Duel"
PLAYING = attrs.evolve(GUARDS, playbook_plays=True)
CAMP = Contract(
    name="camp",
    fields={
        "stance": Choice(options=["grow", "hide", "raid"], optional=True),
        "keep": Counts(options=["hut", "wall", "well", "mill"], at_most=3, optional=True),
    },
    playbook=[
        Rule(advise={"stance": "grow", "keep": {"hut": 2, "wall": 1, "well": 1}}),
        Rule(when="day >= 5", advise={"stance": "hide", "keep": {"hut": 4}}),
    ],
    playbook_plays=True,
)


@pytest.mark.parametrize("reply", [{}, ProviderError("it is down"), "no plan"], ids=str)
def test_a_silent_or_failing_model_leaves_the_playbooks_game(reply):
    with Advisor(ScriptedClient([reply]), PLAYING, every=None) as advisor:
        ending = played(7, lambda match: advisor.tick(match.game_seconds, match.observe))
    assert ending == played(7, by_plain_code)


def test_the_model_is_asked_when_the_playbook_makes_another_choice_and_for_no_other_rule():
    more = Rule(when="day >= 2", advise={"keep": {"mill": 1}})
    contract, asked = attrs.evolve(CAMP, playbook=[*CAMP.playbook, more]), []
    with Advisor(ScriptedClient([{}]), contract, every=None, latency=0) as advisor:
        for day in range(8):
            advisor.tick(10 * day, lambda day=day: Observation({"day": day}))
            asked.append(advisor.status().asked)
    assert asked == [1, 1, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("bot", [None, "examples/ordinary/orc_bot.py"])
def test_so_it_does_in_the_rts_hash_for_hash(bot, tmp_path, pytestconfig):
    name = pytestconfig.rootpath / "examples/ordinary/orc_learned.toml"
    contract = warcoach.load_contract(name if bot else "warcraft-reference")
    rule = Rule(when="minute >= 1", advise={"priority": ["ogru"], "posture": "attack"})
    contract = attrs.evolve(contract, playbook=[*contract.playbook, rule], playbook_plays=True)
    match = {"contract": contract, "race": "orc", "minutes": 4}
    match["bot"] = bot and pytestconfig.rootpath / bot
    silent = warcoach.play(llm=ScriptedClient([{}]), out=tmp_path, **match)
    assert silent.state_hash == warcoach.play(llm="heuristic", **match).state_hash
    assert silent.state_hash != warcoach.play(llm="off", **match).state_hash
    assert verified(silent.replay).verdict == "identical"
    review = warcoach.review(silent.replay)
    assert review.rules[-1].seconds and not silent.status.vetoed


def test_the_model_overrides_what_it_sets_until_it_falls_silent():
    llm = ScriptedClient([{"stance": "raid", "keep": {"mill": 1, "wall": 0}}, {}])
    with Advisor(llm, CAMP, every=10, latency=2) as advisor:

        def tick(day):
            return advisor.tick(day, lambda: Observation({"day": day}))

        assert tick(0) == {"stance": "grow", "keep": {"hut": 2, "wall": 1, "well": 1}}
        assert tick(2) == {"stance": "raid", "keep": {"hut": 2, "wall": 0, "mill": 1}}
        assert tick(3) is tick(4)
        assert tick(5) == {"stance": "raid", "keep": {"hut": 4, "wall": 0, "mill": 1}}
        advisor.adopt("stance")
        status = advisor.status()
        assert (status.plan["stance"], status.playbook_plan["stance"]) == ("raid", "hide")
        assert tick(10)["stance"] == "raid"
        assert tick(12) == {"stance": "hide", "keep": {"hut": 4, "wall": 1, "well": 1}}
        advisor.adopt("keep")
        assert advisor.status().adopted == {"stance": 1}, "the playbook's advice is not the model's"
    system, *_, view = (message.content for message in llm.prompts[1].messages)
    assert "is playing" in system and "Lessons" not in system
    assert 'The playbook now advises: {"stance": "hide"' in view


@pytest.mark.parametrize("plays", [False, True])
def test_an_arm_for_one_field_narrows_the_models_plan_and_not_the_playbook(plays):
    llm = ScriptedClient([{"stance": "raid", "keep": {"mill": 1}}])
    link = Link(BlockingSource(llm), ModelOptions(every=10, only="stance"))
    with Advisor(None, attrs.evolve(CAMP, playbook_plays=plays), link=link) as advisor:
        first, second = (advisor.tick(day, lambda: Observation({"day": 0})) for day in (0, 1))
        advisor.adopt("keep")
        status = advisor.status()
    kept = {"keep": {"hut": 2, "wall": 1, "well": 1}} if plays else {}
    assert first is second and first == {"stance": "raid", **kept}
    assert status.plan["keep"] == {"mill": 1}
    assert not (plays and status.adopted), "the playbook's advice is not the model's"


def test_its_replay_verifies_and_a_fork_keeps_the_playbook(tmp_path):
    llm = ScriptedClient([{"guard": "low"}, {}])
    result = warcoach.play(DUEL, llm, contract=PLAYING, seed=7, every=10, out=tmp_path)
    alone = played(7, by_plain_code).split()
    assert result.state_hash.split() == [*alone[:2], *["low"] * 10, *alone[12:]] != alone
    assert verified(result.replay, Duel()).verdict == "identical"
    forked = warcoach.fork(
        result.replay, decision=1, seeds=1, allow_game=DUEL, workers=1, out=tmp_path
    )
    assert warcoach.read_replay(forked.replay).end.state_hash.split() == alone


def test_the_timeline_and_the_review_say_whose_advice_it_was(tmp_path):
    (tmp_path / "held.toml").write_text(
        'extends = "warcraft"\nplaybook_plays = true\n[[playbook]]\nadvise = { posture = "hold" }'
    )
    with ModelServer({"posture": "defend"}) as server:
        flags = f"--contract held.toml --minutes 1 --llm chat --base-url {server.url} --out ."
        shown = command("play", *flags.split(), cwd=tmp_path).stdout
    assert re.search(r"playbook +posture hold", shown)
    assert re.search(r"advice +posture defend", shown)
    [rule] = warcoach.review(next(tmp_path.glob("*.jsonl"))).rules
    assert rule.reasons["vetoed"]["the model overrides it"] > 50


def test_a_comparison_holds_the_model_against_the_playbook(tmp_path):
    with ModelServer({}) as server:
        model = {"llm": "chat", "base_url": server.url, "model": "any"}
        study = {"contract": PLAYING, "pairs": 3, "workers": 1}
        by_default = warcoach.compare(DUEL, **model, **study, out=tmp_path / "a")
        against_off = warcoach.compare(
            DUEL, **model, **study, against_llm="off", out=tmp_path / "b"
        )
    assert by_default.difference == 0 and "heuristic" in str(by_default)
    assert (against_off.difference, against_off.reason) == (1, None)


def test_it_needs_optional_fields():
    with pytest.raises(SetupError, match="optional = true"):
        Contract(name="camp", fields={"stance": Choice(options=["grow"])}, playbook_plays=True)
