"""`learn` takes any facts that an observation can hold, and writes them out as they were."""

import attrs
import pytest

from warcoach import Example, Observation, Rule, SetupError, load_contract
from warcoach.adapters.storage.learned_contract import contract_text
from warcoach.domain.advisor.prompt import Prompter
from warcoach.domain.learn.candidates import pick_conditions
from warcoach.tests.helpers.colony import QUIET_COLONY


def test_a_huge_number_and_a_private_looking_key_do_not_stop_the_search():
    views = [Observation({"debt": 10**400, "foes": {"__near": at > 4}}) for at in range(10)]
    assert "foes['__near']" in pick_conditions(QUIET_COLONY, [views])


def test_an_unknown_fact_of_an_example_is_written_out(tmp_path):
    facts = {"wolves": None, "stock": {"ore": None}, "mines": [None, 3]}
    rule = Rule(when="wolves != 'far' or stock.ore == 0", advise={"stance": "grow"})
    made = attrs.evolve(QUIET_COLONY, examples=[Example(facts=facts)], playbook=[rule])
    (tmp_path / "new.toml").write_text(contract_text(made, made, tmp_path, []))
    before, after = (
        Prompter(one).prompt(Observation()) for one in (made, load_contract(tmp_path / "new.toml"))
    )
    assert after.messages == before.messages
    assert any("wolves: unknown" in message.content for message in after.messages)


def test_a_number_too_long_to_write_is_refused_with_the_reason():
    with pytest.raises(SetupError, match="thousands of digits"):
        Prompter(QUIET_COLONY).prompt(Observation({"debt": 10**5000}))
