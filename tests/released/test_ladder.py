"""The release's ladder still opens and extends."""

from warcoach.tests.released.scenarios import LADDER, expected, pick, run


def test_the_standings_open(folder):
    rows = expected("ladder")["before"]
    assert pick(run(folder, "arena standings --out arena")["rows"], rows) == rows


def test_more_games_are_added_to_the_stored_ones(folder):
    rows = expected("ladder")["after"]
    assert pick(run(folder, LADDER, "--games", "4")["rows"], rows) == rows
    assert len(list(folder.glob("arena/ladder/replays/*.jsonl"))) == 4


def test_the_ladder_is_reviewed_for_one_bot(folder):
    review = run(folder, "review arena --workers 1 --player rules")
    assert (review["player"], review["losses"], review["caveats"]) == ("rules@1", 2, {})
    assert review["by"]["slot"]["results"].keys() == {"1", "2"}
