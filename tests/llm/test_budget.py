import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import attrs
import pytest

from warcoach import SetupError, compare
from warcoach.adapters.llm import Budget, LocalLedger, connect
from warcoach.adapters.llm.profile import load_profiles
from warcoach.adapters.llm.schemas import narrow
from warcoach.domain.errors import BudgetSpent
from warcoach.domain.llm.budget import Spend, estimate_input_tokens
from warcoach.tests.helpers.llm_server import HANG, HANG_UP, Http, ModelServer, chat, error
from warcoach.tests.helpers.prompts import ANSWER, PROMPT, ask, failure_of, served

# As `chat` sends it.
SENT = attrs.evolve(PROMPT, schema=narrow(PROMPT.schema, load_profiles()["chat"].schema_keywords))
AT_MOST = estimate_input_tokens(SENT) + PROMPT.max_tokens
PRICES = {"input_price": 1000, "output_price": 5000}


def costing(cost):
    reply = chat(ANSWER)
    reply.body["usage"]["cost"] = cost
    return reply


def replies_until_spent(llm):
    for count in range(100):
        try:
            ask(llm)
        except BudgetSpent:
            return count
    raise AssertionError("the budget was never spent")


def test_threads_never_pass_the_cap_on_requests():
    with served(ANSWER, budget=Budget(max_requests=7)) as (server, llm):
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(replies_until_spent, [llm] * 8)) == 7
        assert "--max-requests" in str(failure_of(llm))
    assert len(server.requests) == 7


def test_retries_count_as_requests_but_use_no_tokens():
    ledger = LocalLedger(Budget(max_requests=2))
    with served(error(503, "busy"), budget=ledger) as (server, llm):
        assert isinstance(failure_of(llm), BudgetSpent)
    assert len(server.requests) == 2 and ledger.used == Spend(requests=2)


def test_a_request_is_made_only_if_its_worst_case_fits():
    ledger = LocalLedger(Budget(max_tokens=AT_MOST + 2 * 120))
    with served(ANSWER, budget=ledger) as (_, llm):
        assert replies_until_spent(llm) == 3
    assert ledger.used.tokens == 360


@pytest.mark.parametrize("line", [chat(ANSWER, usage=None), HANG])
def test_usage_that_is_never_reported_is_charged_in_full(line):
    ledger = LocalLedger(Budget(max_tokens=10**6))
    with served(line, budget=ledger) as (_, llm), suppress(Exception):
        ask(llm, timeout=0.2)
    assert ledger.used.tokens == AT_MOST


def test_money_from_the_users_prices():
    ledger = LocalLedger(Budget(max_cost=2))
    with served(ANSWER, budget=ledger, **PRICES) as (_, llm):
        assert ask(llm).cost == pytest.approx(0.2)
        replies_until_spent(llm)
    assert 1 < ledger.used.cost <= 2


def test_money_from_the_providers_report():
    with served(costing(0.1), name="openrouter", budget=Budget(max_cost=0.3)) as (_, llm):
        assert replies_until_spent(llm) == 3


def test_a_money_cap_of_nothing_allows_no_unpriced_request():
    with served(costing(0.1), name="openrouter", budget=Budget(max_cost=0)) as (_, llm):
        assert replies_until_spent(llm) == 0


def test_a_provider_that_stops_reporting_costs_ends_the_run():
    with served(ANSWER, name="openrouter", budget=Budget(max_cost=5)) as (_, llm):
        assert ask(llm).cost is None
        assert "did not report a cost" in str(failure_of(llm))


def test_clients_of_any_kind_share_a_ledger():
    ledger = LocalLedger(Budget(max_requests=3))
    ask(connect("fake", budget=ledger))
    assert replies_until_spent(connect("fake", budget=ledger)) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"budget": Budget(max_cost=1)}, "needs a price"),
        ({"input_price": 1}, "both"),
        ({"input_price": -1, "output_price": 1}, "input_price must be"),
        ({"budget": 5}, "Budget"),
    ],
)
def test_setup_mistakes(options, words):
    with pytest.raises(SetupError, match=words), served(ANSWER, **options):
        pass


@pytest.mark.parametrize("cap", [-1, float("nan"), "5", True])
def test_a_cap_is_a_plain_number(cap):
    with pytest.raises(SetupError, match="max_cost"):
        Budget(max_cost=cap)


@pytest.mark.parametrize(
    ("reported", "charged"), [(0, 0.2), (0.1, 0.2), (0.25, 0.25), ("0.3", 0.3)]
)
def test_the_greater_of_the_report_and_the_prices_is_charged(reported, charged):
    ledger = LocalLedger(Budget())
    with served(costing(reported), budget=ledger, **PRICES) as (_, llm):
        assert [ask(llm).cost, ledger.used.cost] == pytest.approx([charged] * 2)


def test_a_reply_that_is_of_no_use_is_still_paid_for():
    useless = costing(0.1)
    useless.body["choices"][0]["message"]["refusal"] = "No."
    with served(useless, name="openrouter", budget=Budget(max_cost=0.3)) as (server, llm):
        assert isinstance([failure_of(llm) for _ in range(9)][-1], BudgetSpent)
    assert len(server.requests) == 3


def test_requests_in_flight_before_any_cost_is_known_do_not_pass_the_cap():
    def slow(_):
        time.sleep(0.05)
        return costing(0.1)

    with (
        served(slow, name="openrouter", budget=Budget(max_cost=0.3)) as (_, llm),
        ThreadPoolExecutor(8) as pool,
    ):
        assert sum(pool.map(replies_until_spent, [llm] * 8)) == 3


def test_requests_that_break_off_before_any_cost_is_known_are_not_free():
    ledger = LocalLedger(Budget(max_cost=5))
    with served(HANG_UP, costing(0.1), name="openrouter", budget=ledger) as (_, llm):
        ask(llm)
    assert ledger.used.cost == pytest.approx(0.2)
    with served(HANG_UP, name="openrouter", budget=Budget(max_cost=5)) as (_, llm):
        assert isinstance([failure_of(llm), failure_of(llm)][-1], BudgetSpent)


def test_thinking_beyond_the_cap_is_reserved_for_once_it_is_seen():
    ledger, reply = LocalLedger(Budget(max_tokens=12_000)), chat(ANSWER)
    reply.body["usage"]["total_tokens"] = 5000
    with served(reply, budget=ledger) as (_, llm):
        assert replies_until_spent(llm) == 2


def test_cached_input_has_its_own_price_and_writing_it_costs_more():
    usage = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100}
    blocks = [{"type": "text", "text": ANSWER}]
    counts = {"input_tokens": 10, "output_tokens": 1, **usage}
    reply = Http(200, {"content": blocks, "stop_reason": "end_turn", "usage": counts})
    with served(reply, name="anthropic", cached_input_price=100, **PRICES) as (_, llm):
        assert ask(llm).cost == pytest.approx(0.1 + 0.125 + 0.01 + 0.005)


def test_the_reservation_counts_the_schema():
    large = attrs.evolve(PROMPT, schema={"enum": list(range(5000))})
    with served(ANSWER, budget=Budget(max_tokens=2 * AT_MOST)) as (_, llm):
        assert isinstance(failure_of(llm, large), BudgetSpent)


def test_a_dry_run_prices_the_thinking_and_the_cache_writes_that_the_run_reserves():
    with ModelServer(ANSWER) as server:
        match = {"minutes": 0.2, "pairs": 2, "base_url": server.url, "model": "m", **PRICES}
        plain, thinking = (
            compare("rts", "anthropic", dry_run=True, thinking_budget=budget, **match).estimate
            for budget in (None, 500)
        )
    assert thinking.output_tokens == plain.output_tokens + 500 * plain.requests
    assert plain.cost == pytest.approx(plain.input_tokens * 1.25e-3 + plain.output_tokens * 5e-3)
    assert plain.requests and not server.requests
