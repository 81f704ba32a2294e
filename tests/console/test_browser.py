"""The pages, in a real Chromium."""

import json
import re
import subprocess
import sys

import pytest

import warcoach
from warcoach.adapters.llm import ScriptedClient
from warcoach.adapters.storage.results import ResultsWriter
from warcoach.adapters.wiring import open_game
from warcoach.domain.llm import alarms
from warcoach.domain.study.records import GameRecord
from warcoach.tests.helpers.browser import assert_fits_a_phone, assert_inert, expect
from warcoach.tests.helpers.colony import COLONY, GROW, Answers
from warcoach.tests.helpers.command import last_json
from warcoach.tests.helpers.command import warcoach as command
from warcoach.tests.helpers.console import (
    COLONY_GAME,
    SCRIPT,
    fill_ladder,
    record,
    record_arena,
    rewrite,
    sweep_of,
    wait_for,
)
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import run_json

ADVICE = {"diagnosis": SCRIPT, "workers": {"gold": 2, "lumber": 40}, "posture": "attack"}


def picture(page):
    return page.locator(".map canvas").evaluate("canvas => canvas.toDataURL()")


def open_loaded(page, path):
    page.goto(f"/#/replay?path={path}")
    expect(page.locator(".loaded")).to_have_attribute("style", "width: 100%;")


def test_an_empty_console_says_what_to_run(page):
    page.goto("/")
    expect(page.locator(".empty")).to_contain_text("warcoach.publish(advisor)")
    page.get_by_role("link", name="Replays").click()
    expect(page.locator(".empty")).to_contain_text("warcoach play --game skirmish")
    page.get_by_role("link", name="Results").click()
    expect(page.locator(".empty")).to_contain_text("warcoach compare")
    assert_fits_a_phone(page)


def test_a_match_whose_model_server_is_stopped_midway_and_whose_process_then_dies(page, folder):
    alarm, state = page.locator("#alarm"), page.locator(".subject .title .pill")
    page.goto("/")
    with ModelServer(ADVICE) as server:
        flags = ["--base-url", server.url, "--model", "stub", "--no-cache", "--timeout", "120"]
        pace = ["--realtime", "--every", "1", "--contract", "warcraft", "--out", folder]
        match = subprocess.Popen([sys.executable, "-m", "warcoach", "play", *flags, *pace])
        try:
            expect(state).to_have_text(re.compile("ok|flagged"))
            expect(alarm).to_be_hidden()
            expect(page.locator(".saw pre")).to_contain_text("Sum of workers")
            expect(page.locator(".said pre")).to_have_text(json.dumps(ADVICE))
            expect(page.locator(".said mark")).to_have_text('"workers": {"gold": 2, "lumber": 40}')
            expect(page.locator(".kept")).to_contain_text(SCRIPT)
            expect(page.locator(".kept .clamped")).to_contain_text("lumber 40 is outside")
            expect(page.locator(".pair")).to_contain_text(re.compile("seconds? old.*Last veto"))
            assert_inert(page)
            assert_fits_a_phone(page)

            page.get_by_role("link", name="Results").click()
            server.close()
            expect(alarm).to_contain_text(re.compile("DOWN.*play rts"))
            expect(page).to_have_title(re.compile("^DOWN"))
            alarm.click()
            expect(state).to_have_text("down")
            expect(page.locator(".said")).to_contain_text(re.compile(f"No reply.*{server.port}"))

            with ModelServer(ADVICE, port=server.port):
                expect(alarm).to_be_hidden()
                match.kill()
                expect(state).to_have_text("gone")
        finally:
            match.kill()
            match.wait()
    expect(alarm).to_contain_text("GONE")
    page.get_by_role("button", name="Dismiss").click()
    expect(alarm).to_be_hidden()
    expect(state).to_have_text("gone")


def test_no_model_and_no_console_never_look_healthy(page, console):
    state = page.locator(".subject .title .pill")
    with warcoach.Advisor(None, warcoach.load_contract("warcraft")) as advisor:
        warcoach.publish(advisor, SCRIPT)
        page.goto("/")
        expect(state).to_have_text("no model")
        expect(page.locator(".subject h2")).to_have_text(SCRIPT)
        console.close()
        expect(page.locator("#alarm")).to_contain_text("NO CONTACT")
        expect(state).to_have_text("unknown")


def test_a_policy_and_an_advisors_record_from_someone_elses_bot(page, folder):
    game = open_game("skirmish")
    match = game.start(game.resolve(warcoach.Setup(game="skirmish")))
    while not match.awaits_actions:
        match.advance()
    llm = ScriptedClient([{"actions": [{"kind": "end_turn", "params": {}}]}, SCRIPT])
    policy = warcoach.Policy(llm, match.rulebook)
    with warcoach.publish(policy):
        page.goto("/")
        policy.act(match.observe())
        expect(page.locator(".kept")).to_contain_text("end_turn")
        policy.act(match.observe())
        expect(page.locator(".said")).to_contain_text(
            re.compile(rf"{re.escape(SCRIPT)}([\d.]+ m?s)?Rejected\.")
        )
        expect(page.locator(".attempt")).to_have_count(3)
        expect(page.locator(".kept")).to_contain_text(re.compile("by the game's own rules.+"))
        expect(page.locator("#alarm")).to_be_hidden()
    assert_inert(page)

    with warcoach.JsonlSink(folder / "bot.jsonl") as sink:
        warcoach.Advisor(Answers(GROW), COLONY, sink=sink, latency=0).tick(5, warcoach.Observation)
    page.goto("/#/replay?path=bot.jsonl")
    expect(page.locator(".decision")).to_contain_text(
        re.compile("cannot be forked.*stancegrow", re.S)
    )
    expect(page.locator(".screen")).to_be_hidden()


def test_a_replay_plays_scrubs_and_takes_keys(page, rts):
    clock, canvas = page.locator(".time"), page.locator(".map canvas")
    open_loaded(page, rts.name)
    for gauge in ("Economy", "Army"):
        expect(page.locator(".gauge", has_text=gauge).locator("polyline")).to_have_count(2)
    start = picture(page)
    for key, time in (("ArrowRight", "0:03"), ("Shift+ArrowRight", "0:21"), (",", "0:20")):
        page.keyboard.press(key)
        expect(clock).to_have_text(f"{time} / 2:00")
    assert picture(page) != start
    page.get_by_label("Game time").click()
    expect(clock).to_have_text(re.compile("^(0:59|1:00)"))

    def in_view():
        return int(re.search(r"\d+", canvas.get_attribute("aria-label"))[0])

    everything, pictures = in_view(), {picture(page)}
    for side in ("Our side", "Opponent"):
        page.keyboard.press("f")
        expect(page.get_by_role("button", name=side)).to_have_attribute("aria-pressed", "true")
        assert 5 < in_view() < everything - 5
        pictures.add(picture(page))
    assert len(pictures) == 3

    page.keyboard.press(" ")
    expect(clock).not_to_have_text(re.compile("^(0:59|1:00)"))
    page.get_by_label("Speed").select_option("32")
    page.keyboard.press("+")
    expect(page.get_by_label("Speed")).to_have_value("64")
    expect(clock).to_have_text("2:00 / 2:00")
    expect(page.get_by_label("Play", exact=True)).to_be_visible()


def test_a_decision_opens_with_its_prompt_reply_corrections_vetoes_and_fork(page, rts):
    page.goto("/#/replays")
    expect(page.locator("tbody tr")).to_contain_text("no model")
    page.get_by_role("link", name="rts against").click()
    page.get_by_label("Decision 1 at 0:00: corrected, with a veto").click()
    decision = page.locator(".decision")
    expect(decision.locator(".saw > pre")).to_contain_text("Sum of workers")
    decision.locator("summary").click()
    expect(decision.locator(".prefix pre").first).to_contain_text("Reply with one JSON object")
    expect(decision.locator(".said pre")).to_have_text(json.dumps(ADVICE))
    expect(decision.locator(".kept")).to_contain_text(SCRIPT)
    expect(decision.locator(".kept .clamped")).to_contain_text("lumber 40 is outside")
    expect(decision.locator(".field", has_text="vetoed at 0:0").first).to_be_visible()
    expect(decision.locator(".command code")).to_have_text(
        re.compile(r"^warcoach fork .*rts\.jsonl. --decision 1 --out .*r.ns.$")
    )
    assert_inert(page)
    page.keyboard.press("]")
    expect(decision).to_contain_text("I would rather not.")
    page.reload()
    expect(page.locator(".time")).to_have_text("0:20 / 2:00")
    expect(decision).to_contain_text("Nothing usable")
    assert_fits_a_phone(page)


def test_turns_are_drawn_and_a_game_with_no_board_is_text(page, folder):
    turn = {"actions": [{"kind": "end_turn", "params": {}}]}
    record(folder / "turns.jsonl", "skirmish", ScriptedClient([SCRIPT, turn]), minutes=0.2)
    record(folder / "text.jsonl", COLONY_GAME)
    open_loaded(page, "turns.jsonl")
    expect(page.get_by_label("The map, with 8 pieces in view")).to_be_visible()
    expect(page.locator(".conditions")).to_contain_text(re.compile("deployment lines.*side 0"))
    expect(page.locator(".fog")).to_be_hidden()
    page.keyboard.press("]")
    expect(page.locator(".attempt")).to_contain_text([SCRIPT, "Repair 1"])
    expect(page.locator(".kept")).to_contain_text("end_turn")
    page.get_by_role("button", name="As text").click()
    expect(page.locator(".drawing")).to_be_visible()
    assert_inert(page)

    page.goto("/#/replay?path=text.jsonl")
    expect(page.locator(".drawing")).to_have_text("0 food")
    page.keyboard.press("End")
    expect(page.locator(".drawing")).to_have_text(re.compile(r"^\d{2,} food"))


def test_damage_is_marked_and_breaks_nothing_else(page, folder, rts, rts_bytes):
    (folder / "cut.jsonl").write_bytes(rts_bytes[: len(rts_bytes) // 2 + 7000])
    (folder / "junk.jsonl").write_text("junk\n")
    odd = {"game": SCRIPT, "map": SCRIPT, "options": {"race": {"toString": 1}}}
    rewrite(rts, lambda records: records[0]["setup"].update(odd))
    page.goto("/#/replays")
    expect(page.locator("tbody .pill")).to_have_count(3)
    assert sorted(page.locator("tbody .pill").all_inner_texts()) == [
        "cut short",
        "draw",
        "unreadable",
    ]
    page.get_by_label("Filter by file name").fill("cut")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody tr").click()
    expect(page.locator(".notes")).to_contain_text("damaged or half-written")
    expect(page.locator(".map canvas")).to_be_visible()
    page.goto(f"/#/replay?path={rts.name}&decision=1")
    expect(page.locator(".notes")).to_contain_text("coarse pictures")
    expect(page.locator(".decision")).to_contain_text(SCRIPT)


def test_a_sweep_grows_on_the_page_and_leads_to_its_matches(page, folder, rts_bytes):
    with ResultsWriter(folder / "sweep", sweep_of(1, SCRIPT)) as results:
        page.goto("/#/results")
        page.locator(".tile", has_text="running").click()
        expect(page.locator("h1")).to_contain_text(SCRIPT)
        expect(page.locator(".progress")).to_have_text("0 of 4 games")
        for index, result in enumerate(["win", "loss", "draw", "crash"]):
            error = SCRIPT if result == "crash" else None
            results.keep(GameRecord(index=index, result=result, error=error), rts_bytes)
    expect(page.locator(".heading .pill")).to_have_text("finished")
    expect(page.locator(".notes")).to_contain_text(SCRIPT)
    assert_inert(page)
    assert_fits_a_phone(page)
    page.get_by_role("link", name="rules alone").click()
    expect(page.locator("#matches tbody .pill")).to_have_text(["loss", "win"])
    page.get_by_role("link", name="Game 1").click()
    expect(page.locator(".map canvas")).to_be_visible()
    page.get_by_role("link", name="Game 1 of the study sweep, as off").click()
    expect(page.locator("h1")).to_contain_text("Sweep")


def test_a_cause_of_a_studys_losses_is_a_click_from_its_moment(page, folder, rts_bytes):
    stall = warcoach.Finding(kind="idle_workers", at=75, text=SCRIPT)
    review = warcoach.Review(result="loss", game_seconds=120, findings=[stall]).compact()
    with ResultsWriter(folder / "sweep", sweep_of(1)) as results:
        results.keep(GameRecord(index=0, result="loss", review=review), rts_bytes)
    page.goto("/#/study?path=sweep")
    expect(page.locator(".card").nth(1)).to_contain_text(f"{SCRIPT}1 of 1")
    assert_inert(page)
    page.get_by_role("link", name="Idle workers").click()
    expect(page.locator(".theatre")).to_contain_text("1:15 / 2:00")


def test_a_study_shows_before_its_review_which_a_few_more_games_do_not_repeat(page, folder):
    asked, card = [], page.locator(".card").nth(1)
    with ResultsWriter(folder / "sweep", sweep_of(6)) as results:
        for index in range(20):
            results.keep(GameRecord(index=index, result="loss"), b"replay")
        page.route("**/study/review?*", lambda route: asked.append(route), times=2)
        page.goto("/#/study?path=sweep")
        expect(page.locator(".pager")).to_have_text("20 matches")
        expect(card).to_contain_text("Reviewing the games")
        wait_for(lambda: page.title() and asked)
        asked[0].continue_()
        expect(card).to_contain_text("20 games kept no review")
        for index in (20, 21):
            results.keep(GameRecord(index=index, result="loss"), b"replay")
            expect(page.locator(".pager")).to_have_text(f"{index + 1} matches")
        assert len(asked) == 1
    wait_for(lambda: page.title() and len(asked) == 2)
    asked[1].continue_()
    expect(card).to_contain_text("22 games kept no review")


def test_the_ladder_leads_to_an_arena_match(page, folder, console):
    fill_ladder(folder / "ladder", ["zed", "<img src=x>", "bob"])
    page.goto("/#/results")
    page.locator(".tile", has_text="4 games among 3 bots").click()
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"zed@1\D*4\D0\D0"))
    elo = console.get("ladder", path="ladder")["rows"][0]["elo"]
    expect(page.locator("tbody b").first).to_have_text(f"{elo:.0f}")
    assert_fits_a_phone(page)
    page.get_by_role("link", name="<img src=x>@1", exact=True).click()
    expect(page.locator("#matches tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Game 1").click()
    expect(page.locator("h1")).to_have_text("Arena: zed@1 against <img src=x>@1")
    expect(page.get_by_role("link", name="The ladder", exact=True)).to_be_visible()
    expect(page.locator(".map canvas")).to_be_visible()
    start = picture(page)
    page.get_by_role("button", name="zed@1").click()
    wait_for(lambda: picture(page) != start)


def test_the_plan_in_force_follows_the_playhead_beside_the_map(page, folder, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'extends = "warcraft"\n[[playbook]]\nwhen = "minute == 1"\n'
        'advise = { posture = "attack", workers = { gold = 5, lumber = 1 } }\n'
    )
    contract = tmp_path / "mine.toml"
    played = warcoach.play(llm="heuristic", contract=contract, minutes=4.5, out=folder)
    plan = page.locator(".in-force")
    open_loaded(page, played.replay.name)
    expect(plan).to_contain_text(re.compile("no advice.*posture.*left to the rules"))
    page.locator(".events .is-veto button").first.click()
    expect(plan.locator(".field", has_text="posture")).to_contain_text("vetoed since 1:0")
    expect(plan).to_contain_text(re.compile("playbook .no model.*fired.*When minute == 1, advise"))
    page.keyboard.press("ArrowRight")
    expect(plan.locator(".field", has_text="workers")).to_contain_text("followed since 1:0")
    expect(plan.locator(".field", has_text="left to the rules")).to_contain_text("priority")

    number, moment = plan.get_by_role("button").inner_text(), page.locator(".time").inner_text()
    page.keyboard.press("[")
    expect(page.locator(".decision h2")).to_have_text(number)
    expect(page.locator(".time")).to_have_text(moment)
    for part in (".map canvas", ".kept h3", ".said", ".timeline"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    page.locator(".events .is-advice button", has_text="none, so the rules").first.click()
    expect(plan).to_contain_text("It gave no advice.")

    worst = warcoach.review(played.replay).findings[0]
    page.get_by_role("button", name="Review, worst first").click()
    page.locator(".events button").first.click()
    expect(page.locator(".events button").first).to_contain_text(worst.text)
    expect(page.locator(".time")).to_contain_text("{}:{:02} /".format(*divmod(int(worst.at), 60)))


def test_the_plan_in_force_has_a_playbook_that_plays_beneath_a_silent_model(page, folder, tmp_path):
    (contract := tmp_path / "mine.toml").write_text(
        'extends = "warcraft"\nplaybook_plays = true\n[[playbook]]\nadvise = { posture = "hold" }\n'
    )
    played = warcoach.play(llm=ScriptedClient([{}]), contract=contract, minutes=0.2, out=folder)
    open_loaded(page, played.replay.name)
    expect(page.locator(".in-force")).to_contain_text("the playbook advises: posture hold")


def test_codes_have_their_labels_in_a_replay_and_its_fork(page, folder, tmp_path):
    (contract := tmp_path / "mine.toml").write_text(
        'extends = "warcraft"\nplaybook_plays = true\n[[playbook]]\nadvise.keep = { hhou = 2 }\n'
    )
    llm = ScriptedClient([{"keep": {"hpea": 7}, "priority": ["hbar"]}])
    played = warcoach.play(llm=llm, contract=contract, minutes=0.2, out=folder)
    open_loaded(page, played.replay.name)
    workers, farms = "7 hpea (worker 75)", "keep 2 hhou (food 80/20)"
    page.locator(".events button", has_text=workers).click()
    expect(page.locator(".events")).to_contain_text(f"from the playbook: {farms}")
    for words in (workers, "hbar (barracks 160/60)", f"advises: {farms}", f"advise {farms}."):
        expect(page.locator(".in-force")).to_contain_text(words)
    page.get_by_role("button", name="Decision 1", exact=True).click()
    expect(page.locator(".kept")).to_contain_text(workers)
    change = '{"keep": {"hpea": 9}}'
    warcoach.fork(played.replay, decision=1, with_=change, seeds=1, workers=1, out=folder)
    page.goto("/#/replays")
    page.get_by_role("link", name="Fork").first.click()
    expect(page.locator(".change")).to_contain_text(re.compile(r"7 hpea \(.*9 hpea \("))


def test_a_fork_says_whose_change_it_is_and_leads_to_its_original(page, folder, rts):
    change = ["--decision", "3", "--with", '{"posture": "defend"}', "--seeds", "1"]
    forked = command("fork", rts, *change, "--workers", "1", "--out", ".", "--json", cwd=folder)
    page.goto(f"/#/replay?decision=3&path={last_json(forked)['replay']}")
    expect(page.locator("h1")).to_contain_text("Fork")
    expect(page.locator(".said")).to_have_text('Your change{"posture": "defend"}')
    expect(page.locator(".notes")).to_contain_text(
        re.compile(r"1 of \d requests failed")
    )  # Decision 2.
    page.get_by_role("link", name="A fork of rts.jsonl at decision 3").click()
    expect(page.locator(".said")).to_contain_text(re.compile("from fake .no model.*creep"))


def test_alarms_name_their_cause_and_the_worst_comes_first(page, monkeypatch):
    monkeypatch.setattr(alarms, "PATIENCE_SECONDS", 3)
    reply = '{"stance": "sleep", "crew": {"farm": 1, "mine": 1}} Then the stance: calm.'
    idle, stuck, faulty = (warcoach.Advisor(Answers(reply), COLONY, latency=0) for _ in range(3))
    with idle, stuck, faulty:
        for advisor in (stuck, faulty, idle):
            warcoach.publish(advisor, "bot.py")
        stuck.tick(0, warcoach.Observation)
        page.goto("/")

        def states():
            faulty.tick(0, lambda: 1 / 0)
            return page.locator(".roster .pill").all_text_contents()

        wait_for(lambda: states()[:2] == ["stalled", "broken"])
        monkeypatch.setattr(alarms, "PATIENCE_SECONDS", 300)
        expect(page.locator("#alarm")).to_contain_text(re.compile("BROKEN.*ZeroDivisionError"))
        names = page.locator(".roster a")
        assert len(set(names.all_inner_texts())) == 3
        names.first.click()
        expect(page.locator(".subject")).to_contain_text("The bot's own code fails")
        page.locator(".roster tr", has_text="1 of 1").click()
        expect(page.locator(".said mark")).to_have_text('"stance": "sleep"')
        page.goto("/#/live?id=000000000000")
        expect(page.locator("main")).to_contain_text("no longer kept")
        expect(page.locator(".subject")).to_be_hidden()


def test_an_arena_bots_errors_are_shown(page, folder):
    record_arena(folder / "arena.jsonl", ["ann", "bob"])
    stats = [{"errors": 0}, {"errors": 20}]
    rewrite(folder / "arena.jsonl", lambda records: records[-1].update(status=stats))
    page.goto("/#/replays")
    page.locator("tbody tr", has_text="bob raised 20 exceptions").click()
    expect(page.locator(".notes")).to_have_text("bob raised 20 exceptions.")


def test_learn_has_a_page_that_leads_to_the_matches_of_its_test(page, folder, tmp_path):
    pytest.importorskip("numpy")
    game = ["--game", "warcoach.tests.helpers.learning_games:Raids", "--games", "120"]
    places = ["--out", folder / "run", "--to", tmp_path / "learned.toml", "--workers", "1"]
    learned = run_json("learn", *game, *places)
    page.goto("/#/results")
    expect(page.locator(".tile")).to_have_count(1)
    page.locator(".tile").click()
    expect(page.locator(".headline")).to_contain_text(learned["verdict"].capitalize())
    expect(page.locator(".ending")).to_contain_text(re.compile("^Wrote .*learned.toml.*--contract"))
    rules = page.locator(".card", has_text=re.compile("^Rules")).locator("tbody tr")
    expect(rules).to_have_count(learned["rules"])
    expect(rules.first).to_contain_text("advise")
    expect(page.locator(".card", has_text="Rounds")).to_contain_text("The search's surest rules.")
    assert_fits_a_phone(page)
    page.locator("#matches tbody a").first.click()
    page.get_by_role("link", name="The run", exact=True).click()
    expect(page.locator("h1")).to_contain_text("Learning")


def test_a_sweep_opens_with_its_ranking(page, folder):
    with ResultsWriter(folder / "sweep", sweep_of(6)) as results:
        for index in range(24):
            results.keep(GameRecord(index=index, result="win" if index % 8 < 3 else "loss"), b"")
    page.goto("/#/study?path=sweep")
    expect(page.locator(".headline")).to_contain_text("leads, but is not shown to beat")
    expect(page.locator(".card").first).to_contain_text(re.compile("95% interval.*'rules'"))
    expect(page.locator(".card").nth(1)).to_contain_text(re.compile("^Ranking.*50.0%.*25.0%.*no$"))
    assert_fits_a_phone(page)
    expect(page.locator(".card").nth(1).get_by_text(re.compile(r"\d to "))).to_be_visible()
