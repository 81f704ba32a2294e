import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import Action, Offer, Refusal, SetupError, StrategySpec
from warcoach.domain.policy.prompt import offer_line
from warcoach.domain.policy.validation import ActionReader, first_refusal
from warcoach.tests.helpers.market import MARKET, buy, market, reply

READER = ActionReader(MARKET.manual)
TURN = MARKET.turn(market(), StrategySpec())
FISH, SALT = str(buy("fish")), str(buy("salt"))


@pytest.mark.parametrize(
    "text",
    [
        f'{{"actions":[{FISH}]}}',
        f"[{FISH}]",
        f'Here you are:\n```json\n{{"why": "cheap", "actions": [{FISH}]}}\n```',
        f"<think>[{SALT}]</think>[{FISH}]",
        f"[{FISH}]<|im_end|>[{SALT}]",
        f"[{FISH}] Once more: [{FISH}]",
        "{actions: [{kind: 'buy', params: {good: 'fish'}},]}",
    ],
)
def test_the_answer_is_found(text):
    assert READER.read(text, TURN).actions == (buy("fish"),)


@pytest.mark.parametrize(
    ("text", "code", "reason"),
    [
        ("", "malformed", "empty"),
        ("I buy fish.", "malformed", "no JSON"),
        (f"<think>[{FISH}]", "malformed", "still reasoning"),
        (f'[{FISH},{{"kind":"buy","params":{{"good":"sa', "malformed", "cut off"),
        (f"[{FISH}", "malformed", "cut off"),
        (f"Either [{FISH}] or [{SALT}]", "malformed", "several different answers"),
        ('{"move": "buy fish"}', "malformed", "no actions"),
        (f"I would not do {FISH} today.", "schema", "in a list"),
        ('{"actions": []}', "schema", "0 actions"),
        (f"[{','.join([FISH] * 4)}]", "schema", "at most 3"),
        ('{"actions": ["buy"]}', "schema", "has no kind"),
        ('[{"kind":"by","params":{}}]', "schema", "Did you mean 'buy'"),
        ('[{"kind":"buy","good":"fish"}]', "schema", "action 1, buy"),
        ('[{"kind":"buy","params":{}}]', "schema", "'good' is a required property"),
        ('[{"kind":"bid","params":{"coins":true}}]', "schema", "bid.params.coins"),
        ('[{"kind":"bid","params":{"coins":2.0}}]', "not_offered", "coins cannot be 2.0"),
        ('[{"kind":"bid","params":{"coins":"2"}}]', "not_offered", "coins cannot be '2'"),
        ('[{"kind":"bid","params":{"coins":6}}]', "not_offered", "coins cannot be 6"),
        (f"[{buy('silk')}]", "not_offered", "good cannot be 'silk'"),
        (f"[{SALT},{SALT}]", "not_offered", "action 2"),
    ],
)
def test_a_rejection_gives_its_reason(text, code, reason):
    refusal = READER.read(text, TURN)
    assert refusal.code == code
    assert reason in refusal.reason


def test_a_reply_cut_at_any_point_is_never_a_shorter_list():
    text = json.dumps(reply(buy("fish"), buy("salt")))
    for length in range(len(text)):
        read = READER.read(text[:length], TURN, truncated=True)
        assert isinstance(read, Refusal) or read.actions == (buy("fish"), buy("salt"))


words = st.sampled_from(
    ["actions", "kind", "params", "good", "coins", "buy", "bid", "rest", "fish"]
)
values = st.recursive(
    words | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
near_misses = st.lists(
    st.fixed_dictionaries({"kind": words, "params": st.dictionaries(words, values, max_size=1)}),
    max_size=3,
)


@given(st.text() | (values | near_misses).map(json.dumps), st.booleans())
def test_any_reply_is_legal_or_briefly_refused(text, truncated):
    read = READER.read(text, TURN, truncated)
    if isinstance(read, Refusal):
        assert len(read.reason) < 400 and "\n" not in read.reason
    else:
        assert read.actions and first_refusal(TURN, read.actions) is None


def test_the_prompt_writes_actions_as_the_reader_takes_them():
    for offer in TURN.offers:
        first = offer_line(offer).partition(" or ")[0]
        assert READER.read(f"[{first}]", TURN).actions == (offer.first,)
    assert offer_line(TURN.offers[-1]).endswith("or coins up to 5")


def test_an_action_with_no_params_may_leave_them_out():
    assert READER.read('[{"kind":"rest"}]', TURN).actions == (Action("rest"),)


@pytest.mark.parametrize("values", ["north", [], range(0, 9, 2)])
def test_an_offer_needs_a_list_of_values(values):
    with pytest.raises(SetupError, match="needs a list"):
        Offer("go", {"to": values})
