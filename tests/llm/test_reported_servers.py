"""Small servers, written after public reports of what providers do."""

import json
from pathlib import Path

import pytest

from warcoach import Budget, ProviderError, load_contract, read_plan
from warcoach.adapters.storage.contracts import load_probes
from warcoach.domain.advisor.prompt import Prompter
from warcoach.tests.helpers.llm_server import Http, cap_of
from warcoach.tests.helpers.prompts import KEY, ask, served

LINES = Path(__file__).with_name("servers.jsonl").read_text("utf-8").splitlines()
CASES = {case["id"]: case for case in map(json.loads, LINES)}
CONTRACT = load_contract("warcraft")
MOMENT = next(one for one in load_probes("warcraft").probes if one.brief == "human").observation


def compact(body):
    return json.dumps(body, separators=(",", ":"))


def serving(rules):
    def applies(when, body):
        return (
            ("has" not in when or when["has"] in body)
            and when.get("contains", "") in compact(body)
            and ("cap_below" not in when or cap_of(body) < when["cap_below"])
        )

    def answer(request):
        rule = next(rule for rule in rules if applies(rule.get("when", {}), request.body))
        headers = {name.title(): value for name, value in rule["headers"].items()}
        return Http(rule["status"], rule["body"], headers)

    return answer


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    case, outcomes = CASES[name], []
    options = dict(case.get("connect", {}))
    budget = Budget(max_cost=options.pop("max_cost", None))
    script = serving(case["serve"])
    with served(script, name=case["llm"], api_key=KEY, budget=budget, **options) as (server, llm):
        for _ in range(case.get("calls", 1)):
            try:
                outcomes.append(ask(llm, Prompter(CONTRACT).prompt(MOMENT)))
            except ProviderError as error:
                outcomes.append(error)
    expected = case["expected"].get("any_of", [case["expected"]])[0]
    if "error" in expected:
        assert all(expected["error"] in str(outcome) for outcome in outcomes)
    elif "plan" in expected:
        for outcome in outcomes:
            assert json.loads(outcome.text).items() >= expected["plan"].items()
            assert read_plan(outcome.text, CONTRACT, MOMENT, outcome.truncated).plan
        assert outcomes[-1].output_tokens == expected.get(
            "output_tokens", outcomes[-1].output_tokens
        )
        assert expected.get("last_request_contains", "") in compact(server.bodies[-1])
    else:
        assert 0 < len(server.requests) <= expected["requests_at_most"]
