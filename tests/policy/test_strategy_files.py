import re

import pytest

from warcoach import SetupError, StrategySpec, load_manual, load_strategy


def test_a_strategy_is_a_sentence_a_name_or_a_file(tmp_path):
    words = "hold the bridge, and shoot their caster first"
    assert load_strategy(words) == StrategySpec(words)
    assert load_strategy("attack") == StrategySpec("attack")
    assert load_strategy("Hold").get("aggression") == "defensive"

    path = tmp_path / "mon plan.toml"
    text = 'text = "Épargne le feu."\nretreat_below = 1\nforbidden = ["fireball"]\n'
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    expected = StrategySpec("Épargne le feu.", retreat_below=1.0, forbidden=["fireball"])
    assert load_strategy(str(path)) == load_strategy(path.name, tmp_path) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("beserk", "Did you mean 'berserk'?"),
        ("missing.toml", "missing.toml: cannot be read"),
        ("word " * 900, "longer than 4,000 characters"),
    ],
)
def test_a_slip_is_not_taken_for_plain_language(given, message):
    with pytest.raises(SetupError, match=re.escape(message)):
        load_strategy(given)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'agression = "defensive"',
            "skirmish cannot enforce: unknown key 'agression'. Did you mean 'aggression'?",
        ),
        ("retreat_below = 30", "from 0 to 1, such as 0.3"),
        ("retreat_below = nan", "plan.toml: retreat_below: expected a word, a number"),
        ('forbidden = "charge"', "expected a list"),
        ('aggression = "agressive"', "Did you mean 'aggressive'?"),
        ('forbidden = ["fire ball"]', "Did you mean 'fireball'?"),
    ],
)
def test_a_mistake_in_a_file_is_named(tmp_path, text, message):
    (tmp_path / "plan.toml").write_text(text)
    with pytest.raises(SetupError, match=re.escape(message)):
        load_manual("skirmish").check(load_strategy(tmp_path / "plan.toml"))


def test_where_only_the_text_is_used_a_file_without_any_is_refused(tmp_path):
    (tmp_path / "plan.toml").write_text('txet = "Rush."')
    with pytest.raises(SetupError, match="sets txet and has no text"):
        load_strategy(tmp_path / "plan.toml").text_alone()
    assert load_strategy("hold").text_alone().startswith("Hold your ground")


def test_plain_text_may_look_like_a_key_or_a_path(tmp_path):
    (tmp_path / "plan.txt").write_text("Priority = gold first\nThen attack.\n")
    assert load_strategy("plan.txt", tmp_path).text == "Priority = gold first\nThen attack."
    assert load_strategy("rush/expand", tmp_path).text == "rush/expand"
    (tmp_path / "rush").mkdir()
    with pytest.raises(SetupError, match="expand: cannot be read"):
        load_strategy("rush/expand", tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("plan.txt", 'aggression = "defensive"\nretreat_below = 0,3', "not valid TOML"),
        ("plan.toml", '```toml\ntext = "Rush."\n```', "Take out the ``` lines"),
        ("plan.toml", 'text =\xa0"Rush."', "no-break spaces"),
        ("plan.toml", "", "holds no text"),
    ],
)
def test_a_file_that_was_pasted_or_saved_badly_says_so(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(SetupError, match=message):
        load_strategy(tmp_path / name)
