"""The examples in the RTS's pages run."""

import re
from pathlib import Path

from warcoach.games.rts import SPELLS, BotRunner, Match, load_bot, load_map

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def example(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def test_the_match_example_plays_to_a_victory(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(example("rts.md", "python"), {})
    assert "victory" in capsys.readouterr().out


def test_the_example_bot_mines_on_the_example_map(tmp_path):
    (tmp_path / "map.toml").write_text(example("rts.md", "toml"), encoding="utf-8")
    (tmp_path / "miner.py").write_text(example("bot-api.md", "python"), encoding="utf-8")
    match = Match(load_map(tmp_path / "map.toml"), minutes=1)
    runner = BotRunner(load_bot(tmp_path / "miner.py"), match.game(0), strict=True)
    while match.outcome is None:
        runner.tick()
        match.step()
    assert match.game(0).resources()["gold_gathered"] > 500


def test_every_order_name_is_listed():
    assert all(spell.order in page("rts.md") for spell in SPELLS.values() if spell.order)
