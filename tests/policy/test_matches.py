"""Whole games, with models that behave and models that do not, and their replays."""

import json
import os
import time
from functools import cache
from importlib.util import find_spec
from itertools import count, cycle
from pathlib import Path

import pytest

from warcoach import (
    Completion,
    JsonlSink,
    ProviderError,
    ProviderTimeout,
    Setup,
    StrategySpec,
    load_strategy,
)
from warcoach.adapters.llm import FakeClient, ScriptedClient
from warcoach.adapters.wiring import open_game
from warcoach.application.match.run import play
from warcoach.domain.llm.options import ModelOptions
from warcoach.tests.helpers.command import warcoach
from warcoach.tests.helpers.replays import lines_of, verified

CONNECT_FOUR = pytest.param(
    "openspiel:connect_four",
    marks=pytest.mark.skipif(not find_spec("pyspiel"), reason="needs the openspiel extra"),
)
GAMES = ["skirmish", CONNECT_FOUR]
GOLDENS = Path(__file__).parent / "goldens"

BAD = {
    "prose": ["I attack the nearest enemy, in column 3.", "", "\ud800\x1b[2J" * 500],
    "malformed": ['{"actions":[{"kind":"end_turn"', Completion('[{"kind":"', truncated=True)],
    "illegal": [
        '[{"kind":"move","params":{"to":"H1"}}]',
        '[{"kind":"play","params":{"move":"x9"}}]',
        '[{"kind":"defend"},{"kind":"defend"}]',
    ],
    "timeouts": [ProviderTimeout("too slow"), ProviderError("refused")],
}


def legal(prompt):
    return FakeClient().complete(prompt, timeout=1)


def in_rotation(lines):
    upcoming = cycle(lines)
    return ScriptedClient(
        [lambda prompt: line(prompt) if callable(line := next(upcoming)) else line]
    )


@pytest.fixture
def recorded(tmp_path):
    numbers = count()

    def run(name, llm, seed=3, **model_options):
        with JsonlSink(tmp_path / f"{next(numbers)}.jsonl") as sink:
            options = ModelOptions(**model_options)
            result = play(open_game(name), Setup(game=name, seed=seed), llm, options, sink)
        found = verified(sink.path)
        assert (found.verdict, found.detail) == ("identical", "")
        turns = lines_of(sink.path, "turn")
        assert not any(one["refused"] for turn in turns for one in turn["results"])
        return result, turns, sink.path

    return run


@pytest.mark.parametrize("name", GAMES)
def test_the_fake_client_plays_legally_and_each_record_is_whole(name, recorded):
    result, turns, _ = recorded(name, FakeClient(), strategy=StrategySpec(notes=True))
    assert result.status.counters == {
        "turns": len(turns),
        "invalid": 0,
        "repairs": 0,
        "fallbacks": 0,
    }
    for turn in turns:
        assert turn["round"] and turn["actor"] in turn["view"] and "Legal actions:" in turn["view"]
        version = "skirmish/2.1" if name == "skirmish" else "openspiel/1.1"
        assert turn["schema_version"] == turn["prompt_version"] == version
        assert len(turn["actions"]) == len(turn["results"]) > 0


@cache
def hash_alone(name, strategy):
    options = ModelOptions(strategy=load_strategy(strategy))
    return play(open_game(name), Setup(game=name, seed=3), options=options).state_hash


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("fault", BAD)
def test_a_useless_model_plays_exactly_as_no_model(name, fault, recorded):
    strategy = load_strategy(strategy_name := "harry" if name == "skirmish" else "")
    result, turns, _ = recorded(name, in_rotation(BAD[fault]), strategy=strategy, repairs=1)
    assert result.state_hash == hash_alone(name, strategy_name)
    assert (result.status.state, result.status.counters["fallbacks"]) == ("down", len(turns))


@pytest.mark.parametrize("name", GAMES)
def test_a_game_with_every_kind_of_reply_repeats(name, recorded):
    lines = [legal, BAD["prose"][0], legal, BAD["timeouts"][0], *BAD["illegal"], *BAD["malformed"]]
    _, turns, _ = recorded(name, in_rotation(lines))
    assert {(turn["source"], len(turn["attempts"])) for turn in turns} >= {
        ("model", 1),
        ("model", 2),
        ("fallback", 1),
        ("fallback", 3),
    }


def test_a_game_repeats_though_the_deadline_cut_repairs_short(recorded, monkeypatch):
    now, delays = [0.0], cycle([9, 1, 1, 5, 5])
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def slow_and_wrong(prompt):
        now[0] += next(delays)
        return "no"

    result, turns, _ = recorded("skirmish", ScriptedClient([slow_and_wrong]), timeout=8, repairs=5)
    assert result.status.timeouts == len(turns)
    assert len({len(turn["attempts"]) for turn in turns}) > 1


def test_a_replay_whose_reply_was_changed_diverges(recorded):
    _, _, path = recorded("skirmish", FakeClient())
    records = [json.loads(line) for line in path.read_text().splitlines()]
    turn = next(record for record in records if record["t"] == "turn")
    turn["attempts"][0]["reply"]["completion"]["text"] = '[{"kind":"defend"},{"kind":"end_turn"}]'
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    found = verified(path)
    assert (found.verdict, found.tick) == ("diverged", turn["tick"])


def test_the_default_policy_beats_random_legal_play():
    game = open_game("skirmish")
    for seed in range(6):
        setup = Setup(game="skirmish", seed=seed, side=seed % 2)
        assert play(game, setup, FakeClient()).outcome.result == "loss"


@pytest.mark.parametrize("name", GAMES)
def test_the_prompt_is_its_golden(name):
    """After a change of wording, raise the manual's version and run with UPDATE_GOLDENS=1."""
    llm = ScriptedClient([*[ProviderError("down")] * 5, "I attack!", ProviderError("down")])
    strategy = load_strategy("harry") if name == "skirmish" else "Take the middle."
    opponent = "hold" if name == "skirmish" else None
    setup = Setup(game=name, seed=2, opponent=opponent)
    play(open_game(name), setup, llm, ModelOptions(strategy=strategy))
    prompt = llm.prompts[6]
    assert all(other.messages[:-1] == llm.prompts[0].messages[:-1] for other in llm.prompts[:6])

    text = "".join(f"--- {message.role}\n{message.content}\n" for message in prompt.messages)
    golden = GOLDENS / f"{prompt.version.replace('/', '-')}.txt"
    if os.environ.get("UPDATE_GOLDENS"):
        golden.write_text(text, encoding="utf-8")
    assert text == golden.read_text(encoding="utf-8")


def test_the_command_draws_the_board_tells_the_fight_and_replays_in_another_process(tmp_path):
    flags = ["--game", "skirmish", "--llm", "fake", "--strategy", "hold", "--out", "."]
    shown = warcoach("play", *flags, cwd=tmp_path).stdout
    assert " 6 . . B . . . " in shown and "Grub hits" in shown and "fallbacks 0" in shown
    assert "Identical" in warcoach("replay", next(tmp_path.glob("*.jsonl")), cwd=tmp_path).stdout
