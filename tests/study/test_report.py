import base64
import csv
import json
import re
import shutil
from html.parser import HTMLParser
from types import SimpleNamespace
from xml.etree import ElementTree

import attrs
import pytest

import warcoach
from warcoach import SetupError
from warcoach.adapters.storage.results import Results
from warcoach.application.study.commentary import comment, invented_figures, prose_of
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.colony import GROW, Answers
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import VALLEY, run, run_json, write_spec

HOSTILE = ["<script>alert(1, 2)</script>", "=cmd|x;@SUM(1)", "$\\frac$ ![a](b) 攻"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("report")
    strategies = "\n".join(f"{json.dumps(name)} = {json.dumps(name)}" for name in HOSTILE)
    spec = write_spec(home, f'maps = ["slope", "faulty"]\n[strategies]\n{strategies}', pairs=2)
    with ModelServer(GROW) as server:
        run("sweep", spec, "--base-url", server.url, "--no-cache", "--out", home, "--workers", 1)
    return home


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_text_stays_text(folder):
    with ModelServer("L'équilibre <img src=x> est incertain.") as server:
        run("report", folder, "--llm", "chat", "--base-url", server.url, "--language", "fr")
    assert "en français" in server.bodies[0]["messages"][-1]["content"]

    page = Page(folder / "report" / "report.html")
    assert not page.tags & {"script", "b", "link"}
    assert all(name in page.text for name in HOSTILE)
    assert re.search("Warning.*crashed.*Undecided.*Win rates.*model-written.*<img", page.text, re.S)
    assert len(page.links) == 3
    for link in page.links:
        chart = ElementTree.fromstring(
            base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"))
        )
        assert not any(part.tag.endswith("script") for part in chart.iter())

    markdown = (folder / "report" / "report.md").read_text(encoding="utf-8")
    assert "<" not in markdown
    assert "![a](b)" not in markdown
    for name, count in (("cells.csv", 6), ("games.csv", 24)):
        for delimiter in ";,":
            with (folder / "report" / name).open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.reader(file, delimiter=delimiter))
            assert not any(value.startswith(("=", "@")) for row in rows for value in row)
        assert len(rows) == 1 + count
    stored = json.loads((folder / "report" / "report.json").read_text())
    assert stored["commentary"]["model_written"]
    assert [cell["strategy"] for cell in stored["cells"][::2]] == HOSTILE


def test_a_commentary_with_an_invented_figure_gets_one_more_try(folder):
    summary = summarise(Results(folder).progress())
    rejected = comment(summary, Answers("It wins 83.4%."), "sage", "en", 5)
    assert rejected.text is None
    assert "83.4%" in rejected.rejected
    llm = Answers("It wins 83.4%.", "One cell won 75% of its games, of 24 in all.")
    assert comment(summary, llm, "sage", "en", 5).text.startswith("One cell")


METRICS = "qwen3-8b won 25 of 40, 62%. It scores 12.5 points more (+3.4 to +21.6). 1,200 games."


@pytest.mark.parametrize(
    ("text", "invented"),
    [
        ("Qwen3-8b gagne 62 %, soit 12,5 points, sur 1\u202f200 parties.", []),
        ("About 13 points, from 3.4 to 22 points.\n1. One side leads.", []),
        ("It wins 40% of 25 games.", ["40%"]),
        ("It wins 62.4% of 8 games.", ["62.4%", "8"]),
        ("It wins eighty percent, or seven games.", ["eighty", "7"]),
        ("Il gagne soixante pour cent, ou deux pour cent.", ["soixante", "deux"]),
        ("It wins \uff19\uff19% or ¾ of them.", ["3\u20444", "99%", "4"]),
    ],
)
def test_only_figures_in_the_metrics_pass(text, invented):
    assert invented_figures(text, METRICS, ["qwen3-8b"]) == invented


def test_reasoning_and_a_cut_sentence_are_left_out():
    assert prose_of("<think>99</think> Fair. It wins 6", truncated=True) == "Fair."


def test_export_keeps_the_wanted_outcomes_as_the_model_saw_them(folder, tmp_path):
    found = run_json("export", folder, "--to", tmp_path / "wins.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "wins.jsonl").read_text().splitlines()]
    assert len(lines) == found["examples"] == len({json.dumps(line) for line in lines}) > 20
    system, user, assistant = lines[0]["messages"]
    assert (system["role"], HOSTILE[0] in system["content"]) == ("system", True)
    assert user["content"].startswith("food: ")
    assert assistant == {"role": "assistant", "content": GROW}
    with pytest.raises(SetupError, match="nothing was written"):
        run("export", folder, "--outcome", "loss,draw", "--to", tmp_path / "losses.jsonl")
    with pytest.raises(SetupError, match="exists already"):
        run("export", folder, "--to", tmp_path / "wins.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["wins.jsonl"]


def test_export_touches_no_other_file_and_names_a_target_that_cannot_be(folder, tmp_path):
    other = tmp_path / "wins.jsonl.part"
    other.write_text("mine")
    run("export", folder, "--to", tmp_path / "wins.jsonl")
    with pytest.raises(SetupError, match="cannot be written"):
        run("export", folder, "--to", other / "wins.jsonl")
    assert other.read_text() == "mine"


def test_export_takes_json_from_the_environment(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("WARCOACH_JSON", "1")
    assert json.loads(run("export", folder, "--to", tmp_path / "wins.jsonl"))["examples"] > 20


def test_export_of_turns_names_a_stand_in_for_what_it_is(tmp_path):
    replay = run_json("play", "--game", "skirmish", "--llm", "fake", "--out", tmp_path)["replay"]
    to = tmp_path / "turns.jsonl"
    found = run_json("export", replay, "--outcome", "any", "--no-examples", "--to", to)
    assert list(found["sources"]) == ["random replies (no model)"]
    messages = json.loads(to.read_text().splitlines()[0])["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant"]
    assert json.loads(messages[-1]["content"])["actions"]


def test_a_comparison_has_a_report_and_its_placebo_is_never_exported(tmp_path):
    with ModelServer(GROW) as server:
        words = ["--game", VALLEY, "--base-url", server.url, "--model", "sage", "--pairs", 1]
        run("compare", *words, "--placebo", "--latencies", 30, "--workers", 1, "--out", tmp_path)
    assert run_json("report", tmp_path)["verdict"] == "undecided"
    assert "sage, 30 s late" in Page(tmp_path / "report" / "report.html").text
    found = run_json("export", tmp_path, "--outcome", "any", "--to", tmp_path / "all.jsonl")
    assert list(found["sources"]) == ["sage"]


def test_a_path_from_python_may_start_at_home(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder, (home := tmp_path / "home") / "study")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    warcoach.JsonlSink("~/own.jsonl").close()
    warcoach.export("~/study", to="~/wins.jsonl")
    assert warcoach.report("~/study").files[0] == home / "study" / "report" / "report.html"
    assert {path.name for path in home.glob("*.jsonl")} == {"own.jsonl", "wins.jsonl"}
    assert list(tmp_path.iterdir()) == [home]


def test_the_balance_chart_tells_long_names_apart(folder):
    from warcoach.adapters.report.charts import _balance

    summary, stem = summarise(Results(folder).progress()), "bots/" + "long/" * 20
    gain = {"difference": 0.1, "interval": (0.0, 0.2)}
    alike = [
        SimpleNamespace(**gain, subject=f"{stem}{one}.py", rivals=f"{stem}{other}.py")
        for one, other in ("ab", "ac", "bc")
    ]
    labels = _balance(attrs.evolve(summary, balance=alike)).axes[0].get_yticklabels()
    assert len({label.get_text() for label in labels}) == 3
