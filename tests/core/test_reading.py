"""The replies in replies.jsonl are model-written, and their right readings model-labelled."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import Observation, load_contract, read_plan
from warcoach.domain.advisor.clamp import clamp
from warcoach.domain.advisor.plan import Fault
from warcoach.domain.reading import MAX_REPLY_CHARS, find_values
from warcoach.domain.reading.syntax import finished

WARCRAFT = load_contract("warcraft")
CODES = ["hpea", "hfoo", "hrif", "hkni", "hhou", "hbar", "hbla", "Hamg", "Rhme", "Rhar"]
NOW = Observation(options={"priority": CODES}, totals={"workers": 16})
LINES = Path(__file__).with_name("replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]

ADVICE = {"workers": {"gold": 10, "lumber": 6}, "priority": ["hhou", "hfoo"], "posture": "hold"}
BODY = json.dumps(ADVICE)[1:-1]
PLAN = json.dumps({"diagnosis": "Food is short.", **ADVICE, "avoid": []})
DRAFT = json.dumps(
    {"workers": {"gold": 14, "lumber": 2}, "priority": ["hkni"], "posture": "attack"}
)

SAME_ADVICE = {
    "thinking tag": f"<thinking>{DRAFT}</thinking>{PLAN}",
    "bracket tag": f"[THINK]{DRAFT}[/THINK]{PLAN}",
    "two thoughts": f"<think>{DRAFT}</think>\n<think>{DRAFT}</think>{PLAN}",
    "thought after": f"{PLAN}<think>or {DRAFT}",
    "open string in a thought": f'Say {{"diagnosis": "hm\n</think>\n{PLAN}',
    "channels without tokens": f"analysisMaybe {DRAFT}.assistantfinal{PLAN}",
    "constrained channel": f"<|channel|>final <|constrain|>json<|message|>{PLAN}<|return|>",
    "turn header": f"<|im_start|>assistant\n{PLAN}<|im_end|>",
    "next turn thinks": f"{PLAN}<|im_end|><|im_start|>assistant<think></think>{DRAFT}",
    "next turn in words": f"{PLAN}\nUser: and now?\nAssistant: {DRAFT}",
    "tags in a string": f'{{"diagnosis": "It said </think> and <|im_end|>.", {BODY}}}',
    "braces in prose": f"With {{gold, lumber}} as [1] says, it's:\n{PLAN} :-}}",
    "open brace in prose": f"{{note: see below\n{PLAN}",
    "comments": f'{{ // plan\n"diagnosis": "x", /* why */ {BODY} # done\n}}',
    "comment after a number": '{"workers": {"gold": 10, // most\n"lumber": 6 // rest\n},'
    '"priority": ["hhou", // first\n"hfoo"], "posture": "hold"}',
    "bare values": "{diagnosis: Food is short, so build,\nworkers: {gold: 10, lumber: 6},\n"
    "priority: [hhou, hfoo],\nposture: hold}",
    "missing commas": '{"diagnosis": "x"\n"workers": {"gold": 10\n"lumber": 6}\n'
    '"priority": ["hhou" "hfoo"]\n"posture": "hold"}',
    "curly quotes": re.sub('"(.*?)"', "\u201c\\1\u201d", PLAN),
    "full-width digits": PLAN.replace("10", "\uff11\uff10"),
    "apostrophe": "{'diagnosis': 'The hero's low', " + BODY.replace('"', "'") + "}",
    "line break in a string": f'{{"diagnosis": "one\ntwo", {BODY}}}',
    "quotes and a comma": f'{{"diagnosis": "They said "wait", then "go"", {BODY}}}',
    "quoted plan": f'{{"diagnosis": "Last time {DRAFT} failed", {BODY}}}',
    "opening repeated": '{"diagnosis": "' + PLAN,
    "all braces doubled": PLAN.replace("{", "{{").replace("}", "}}"),
    "ends on a string": "{" + BODY,
    "unclosed in a fence": "```json\n{" + BODY + "\n```\nPosture: attack",
    "unclosed after prose": f"Here it is: {PLAN[:-1]}",
    "nested wrapper": f'{{"response": {{"plan": {PLAN}}}}}',
    "any single wrapper": f'{{"warcraft": {PLAN}}}',
    "draft beside final": f'{{"draft": {DRAFT}, "final": {PLAN}}}',
    "diagnosis outside": f'{{"diagnosis": "x", "plan": {PLAN}}}',
    "unknown field first": f'{{"later": {DRAFT}, {BODY}}}',
    "tool call": json.dumps({"name": "advise", "arguments": PLAN}),
    "encoded twice": json.dumps(PLAN),
    "template with numbers": '{"diagnosis": "...", "workers": {"gold": 0, "lumber": 0}, '
    f'"priority": ["<code>"], "avoid": ["<text>"]}}\n{PLAN}',
    "state then plan": '{"clock": 3, "gold": 4, "food": 5, "workers": {"gold": 5, "lumber": 3}}'
    + PLAN,
}


def advice(text, truncated=False):
    plan = read_plan(text, WARCRAFT, NOW, truncated=truncated).plan
    return plan and {name: plan[name] for name in ADVICE if name in plan}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_recorded_reply_reads_exactly(case):
    expected = case["expect"] and {name: value for name, value in case["expect"].items() if value}
    assert advice(case["text"], case["finish_reason"] == "length") == expected


@pytest.mark.parametrize("name", SAME_ADVICE)
def test_other_spellings_of_one_plan(name):
    assert advice(SAME_ADVICE[name]) == ADVICE


WHOLE = {case["id"]: case["text"] for case in CASES if case["finish_reason"] == "stop"}
# Their first object is not the plan, and nothing shows it until later.
NOT_GOOD = {"template with numbers", "state then plan"}
GOOD = {name: text for name, text in {**WHOLE, **SAME_ADVICE}.items() if name not in NOT_GOOD}


@pytest.mark.parametrize("name", GOOD)
def test_no_cut_yields_a_value_that_the_whole_lacks(name):
    whole = read_plan(GOOD[name], WARCRAFT, NOW).plan or {}
    raw = GOOD[name].encode()
    for length in range(len(raw)):
        text = raw[:length].decode(errors="replace")
        # A server may report a cut as a normal stop; only untagged reasoning needs the flag.
        for truncated in (True, False) if text.startswith(("{", "<", "`")) else (True,):
            for field, value in (read_plan(text, WARCRAFT, NOW, truncated).plan or {}).items():
                assert whole.get(field) == value, text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"Either {DRAFT} or {PLAN}", None),
        (f"[{DRAFT}, {PLAN}]", None),
        (f'{PLAN} No, wait: {{"posture": "defend"}}', {"workers", "priority"}),
        (f'{{{BODY}, "posture": "attack"}}', {"workers", "priority"}),
        (f'{{{BODY}, "Posture": "attack"}}', {"workers", "priority"}),
        (PLAN.replace('"hold"', '"hold" or "attack"'), {"workers", "priority"}),
        (PLAN.replace("6", "1,000"), {"priority", "posture"}),
        (PLAN.replace("6", "3 + 3"), {"priority", "posture"}),
        (PLAN.replace("6", "0.4"), {"priority", "posture"}),
        (PLAN.replace("6", "9" * 5000), {"priority", "posture"}),
        (PLAN.replace("6", '6, "gold": 3'), {"priority", "posture"}),
        (f'{{"previous_plan": {DRAFT}}}', None),
        (f"<think>{DRAFT}</think>", None),
        (f"<think>{DRAFT}<|im_end|><think></think>{PLAN}", None),
        ("I would attack, with 10 on gold.", None),
    ],
)
def test_what_is_doubtful_is_dropped_and_reported(text, left):
    reading = read_plan(text, WARCRAFT, NOW)
    assert advice(text) == (left and {name: ADVICE[name] for name in left})
    assert any(correction.dropped for correction in reading.corrections)


def test_a_finished_plan_stands_when_the_explanation_after_it_is_cut():
    assert advice(f"{PLAN}\nI chose this because", truncated=True) == ADVICE


def test_a_reply_past_the_limit_is_refused_with_the_reason():
    assert advice(PLAN.ljust(MAX_REPLY_CHARS)) == ADVICE
    reading = read_plan(PLAN.ljust(MAX_REPLY_CHARS + 1), WARCRAFT, NOW)
    assert reading.plan is None
    assert "262,144" in reading.corrections[0].reason


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(st.text(), any_json, min_size=1), st.booleans(), st.sampled_from([None, 2]))
def test_strict_json_parses_as_the_standard_library_does(value, ascii_only, indent):
    (found,) = find_values(json.dumps(value, ensure_ascii=ascii_only, indent=indent)).values
    assert finished(found) == value


PIECES = [*"{}[]\"',:\\\n /*#`", "```", "<think>", "</think>", "posture", '"workers":', "1e9", BODY]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_any_text_gives_a_legal_plan_or_a_reason(text):
    reading = read_plan(text, WARCRAFT, NOW)
    if reading.plan is None:
        assert reading.corrections[-1].kind is Fault.NO_ADVICE
    else:
        assert clamp(reading.plan, WARCRAFT, NOW).corrections == ()
