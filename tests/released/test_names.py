"""Every import path, name and flag that the release's README, docs and examples showed."""

import importlib
import json
import operator
import os
import re
import subprocess
import sys

import pytest

import warcoach

EXPORTED = """
    Action ActionKind ActionResult Advisor Allocation Board Budget Choice Coached CoachedMatch
    Completion Contract Correction Example Fault GameFacade GameInfo JsonlSink LLMClient Manual
    Message Notes Number Observation Observer Offer Outcome Piece Plan Played Policy Prompt
    ProviderError ProviderTimeout Ranking Reading Refusal ReplaySink Rulebook Scene Setup
    SetupError Status Step StrategySpec Text Turn TurnMatch Verdict apply_posture apply_priority
    apply_workers clamp connect load_contract load_manual load_strategy publish read_plan
"""
NAMES = {
    "warcoach": f"""{EXPORTED}
        Advisor.tick Advisor.adopt Advisor.veto Advisor.status Status.to_dict Policy.decide
        Coached.make_advisor
    """,
    "warcoach.testing": """
        FakeClient ScriptedClient check_game check_llm_client check_plan check_replay_sink
        fault_drill json_values observations plans raw_plans replies
    """,
    "warcoach.games.rts": """
        RACES RESEARCH SPELLS UNITS Bot BotRunner BotRunner.tick BotRunner.end Command
        Command.to_json Desk Desk.take Game Knowledge NotSimulated Receipt Unit load_bot load_map
        parse_map Match Match.game Match.step Match.margin Match.leader Match.state_hash
        Match.reseed Match.commands Match.submit Match.board Match.frame
    """,
    # The docs named these with their package, but only these paths import them.
    "warcoach.games.skirmish.battle": "Battle.begin",
    "warcoach.games.skirmish.dice": "ScriptedDice SeededDice",
    "warcoach.adapters.arena.backends": "open_backend",
    "warcoach.adapters.arena.environment": "bot_settings bot_strategy",
    "warcoach.adapters.games.warcraft.bot": "ReferenceBot.on_advice ReferenceBot.take_verdicts",
    "warcoach.adapters.llm": "LocalLedger",
    "warcoach.adapters.storage.replay_file": "read_replay",
    "warcoach.adapters.wiring": "open_llm",
    "warcoach.application.arena.replay": "arena_turns",
    "warcoach.ports.arena": "ArenaBackend Field",
    "warcoach.ports.game": "GameFacade",
    "warcoach.ports.turns": "TurnMatch",
}

MODEL = """
    --llm --base-url --model --timeout --temperature --profiles --no-cache --cache-only
    --cache-dir --max-requests --max-tokens --max-cost --input-price --output-price
"""
MATCH = """
    --game --seed --map --deployment --opponent --minutes --race --enemy-race --bot --enemy-bot
    --set --strategy --every --latency --repairs
"""
SCALE = "--workers --in-flight --cluster"
REFEREE = """
    --lockstep --seed --minutes --tick-ms --actions-per-tick --actions-per-minute --wait
    --time-bank --strategy
"""
LADDER = "--pairing --games --jobs --maps --races"
FLAGS = {
    "play": f"{MODEL} {MATCH} --side --realtime --speed --out --json",
    "doctor": "--llm --base-url --model --timeout --profiles --probes --count --every --json",
    "replay": "--allow-game --json",
    "fork": f"""{MODEL} {SCALE} --decision --with --rank --ask --keep --then --seeds --seed
        --run-bots --allow-game --out --json""",
    "compare": f"""{MODEL} {MATCH} {SCALE} --dry-run --pairs --margin --measure --placebo
        --by-field --latencies --against-llm --against-base-url --against-model
        --against-strategy --out --json""",
    "sweep": f"{MODEL} {SCALE} --dry-run --out --json",
    "report": "--llm --base-url --model --timeout --language --out --json",
    "export": "--to --outcome --adviser --no-examples --json",
    "console": "--port --open --allow-game",
    "arena match": f"""{MODEL} {REFEREE} --map --race --enemy-race --side --join-wait --port
        --listen --out --json""",
    "arena join": "--llm --strategy",
    "arena ladder": f"{MODEL} {REFEREE} {LADDER} --out --json",
    "arena standings": "--out --json",
    "arena host": f"{REFEREE} {LADDER} --port --listen --memory --cpu --out",
    "arena token": "--revoke --out",
}
# One process for all commands, since starting it takes longer than the help does.
PRINT_HELP = """
import contextlib, io, json, runpy, sys
pages = {}
for command in sys.argv[1:]:
    sys.argv = ["warcoach", *command.split(), "--help"]
    with contextlib.redirect_stdout(io.StringIO()) as page, contextlib.suppress(SystemExit):
        runpy.run_module("warcoach", run_name="__main__")
    pages[command] = page.getvalue()
print(json.dumps(pages))
"""


@pytest.mark.parametrize("path", NAMES)
def test_the_names_are_where_the_docs_showed_them(path):
    module = importlib.import_module(path)
    for name in NAMES[path].split():
        assert operator.attrgetter(name)(module) is not None


def test_what_the_release_exported_is_still_exported():
    assert set(EXPORTED.split()) - set(warcoach.__all__) == set()


def test_every_command_still_has_its_flags(tmp_path):
    printed = subprocess.check_output(
        [sys.executable, "-c", PRINT_HELP, *FLAGS],
        cwd=tmp_path,
        env={**os.environ, "COLUMNS": "300", "TERMINAL_WIDTH": "300"},
    )
    missing = []
    for command, page in json.loads(printed).items():
        plain = re.sub(r"\x1b\[[0-9;]*m", "", page)
        # Only a flag that starts a row counts, and not one that another's help mentions.
        listed = re.findall(r"^\W*?(--[a-z-]+)", plain, re.MULTILINE)
        missing += [f"{command} {flag}" for flag in FLAGS[command].split() if flag not in listed]
    assert missing == []
