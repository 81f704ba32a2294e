import json
import logging
import time

import pytest

from warcoach import Action, Policy, ProviderError, SetupError, StrategySpec
from warcoach.adapters.llm import FakeClient, ScriptedClient, connect
from warcoach.domain.policy.prompt import MAX_NOTE_CHARS
from warcoach.tests.helpers.llm_server import HANG, ModelServer
from warcoach.tests.helpers.market import MARKET, buy, market, reply


def counts(policy, *names):
    status = policy.status().to_dict()
    return [status[name] for name in names]


def test_a_rejection_goes_back_with_its_reason():
    llm = ScriptedClient([reply(buy("silk")), reply(buy("salt"), buy("fish"))])
    policy = Policy(llm, MARKET)
    assert policy.act(market()) == (buy("salt"), buy("fish"))

    first, second = llm.prompts
    assert second.messages[:-2] == first.messages and second.schema == first.schema
    assert "silk" in second.messages[-2].content
    assert "good cannot be 'silk'" in second.messages[-1].content
    assert counts(policy, "state", "asked", "invalid", "repairs", "fallbacks") == ["ok", 2, 1, 1, 0]


@pytest.mark.parametrize("repairs", [0, 2])
def test_after_the_last_repair_the_default_moves_and_the_log_says_so(repairs, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("warcoach"), "propagate", True)
    policy = Policy(ScriptedClient(["Buy salt."]), MARKET, repairs=repairs)
    decision = policy.decide(market())
    assert (decision.source, decision.actions) == ("fallback", (buy("fish"),))
    assert counts(policy, "state", "invalid", "repairs", "fallbacks") == [
        "down",
        repairs + 1,
        repairs,
        1,
    ]
    assert "the rules play on: unusable reply" in caplog.text


@pytest.mark.parametrize("error", [ProviderError("refused"), KeyError("a bug")])
def test_a_failed_request_falls_back_at_once(error):
    policy = Policy(ScriptedClient([error]), MARKET)
    assert policy.act(market()) == (buy("fish"),)
    assert counts(policy, "asked", "invalid", "fallbacks") == [1, 0, 1]


def test_repairs_share_one_deadline(monkeypatch):
    now, timeouts = [0.0], []
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    class Slow(ScriptedClient):
        def complete(self, prompt, *, timeout):
            timeouts.append(timeout)
            now[0] += 4
            return super().complete(prompt, timeout=timeout)

    policy = Policy(Slow(["no"]), MARKET, timeout=7, repairs=9)
    assert policy.decide(market()).source == "fallback"
    assert timeouts == [7, 3]
    assert counts(policy, "timeouts", "last_failure") == [
        1,
        "the turn's time ran out; raise the timeout",
    ]


def test_over_http_the_schema_goes_out_the_cache_answers_and_a_hang_falls_back(tmp_path):
    with ModelServer(reply(buy("salt")), HANG) as server:
        llm = connect("chat", base_url=server.url, cache=tmp_path)
        policy = Policy(llm, MARKET, timeout=60, sample="one")
        assert policy.act(market()) == policy.act(market()) == (buy("salt"),)
        assert counts(policy, "asked", "cached") == [2, 1]
        assert '"enum": ["fish", "salt"]' in json.dumps(server.bodies[0]["response_format"])

        hasty = Policy(llm, MARKET, timeout=0.2)
        assert hasty.act(market(4)) == (buy("fish"),)
        assert counts(hasty, "timeouts", "fallbacks") == [1, 1]
        llm.close()


def test_with_no_model_or_no_choice_nothing_is_asked():
    off = Policy(None, MARKET)
    assert (off.decide(market()).source, off.status().state) == ("rules", "off")
    llm = ScriptedClient(["unused"])
    decision = Policy(llm, MARKET).decide(market(0))
    assert (decision.source, decision.actions, llm.prompts) == ("forced", (Action("rest"),), [])


def test_any_game_enforces_forbidden_on_the_model_and_on_its_own_default():
    llm = ScriptedClient([reply(buy("fish"))])
    decision = Policy(llm, MARKET, StrategySpec(forbidden=["fish", "bid"])).decide(market())
    assert decision.attempts[0].refusal.code == "forbidden"
    assert decision.actions == (Action("rest"),)
    assert "fish" not in llm.prompts[0].view + str(llm.prompts[0].schema)


def test_notes_are_opt_in_bounded_and_kept_for_each_actor():
    def views(strategy):
        llm = ScriptedClient(
            [reply(buy("fish"), note="salt\nnext " + "x" * 999), reply(buy("fish"))]
        )
        policy = Policy(llm, MARKET, strategy)
        for actor in ("Ann", "Bob", "Ann"):
            policy.act(market(actor=actor))
        return [prompt.view for prompt in llm.prompts]

    assert not any("note" in view for view in views(""))
    first, other, again = views(StrategySpec(notes=True))
    assert "note" not in first + other
    assert "Your note: salt next x" in again
    assert len(again) - len(first) == len("Your note: \n") + MAX_NOTE_CHARS


def test_a_wide_range_is_offered_by_its_bounds():
    policy = Policy(FakeClient(), MARKET, StrategySpec(forbidden=["buy", "rest"]))
    assert policy.act(market(10**12))[0].kind == "bid"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"repairs": 11}, "repairs must be from 0 to 10"),
        ({"timeout": 0}, "timeout must be above 0"),
        ({"strategy": StrategySpec(target="caster")}, "market cannot enforce"),
    ],
)
def test_a_bad_setup_raises_at_once(settings, message):
    with pytest.raises(SetupError, match=message):
        Policy(None, MARKET, **settings)
