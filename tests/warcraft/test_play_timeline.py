from warcoach.tests.helpers.study_games import run

PLAYBOOK = """
extends = "warcraft"
[[playbook]]
advise = { keep = { hpea = 7, hhou = 1 } }
about = "Open with workers."
[[playbook]]
when = "minute >= 1"
advise = { keep = { hhou = 2 } }
about = "Then food."
"""


def test_play_shows_only_the_counts_that_changed_and_the_rule_that_began_to_hold(tmp_path):
    (contract := tmp_path / "mine.toml").write_text(PLAYBOOK, "utf-8")
    said = run("play", "--contract", contract, "--minutes", 1.2, "--out", tmp_path)
    assert '1:00  advice  keep 2 hhou (food 80/20)\n                "Then food."\n' in said
    assert said.count("Open with workers.") == said.count("7 hpea (worker 75)") == 1
