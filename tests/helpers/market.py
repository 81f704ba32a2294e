"""A game with no engine and no board, written as an embedder would."""

from warcoach import Action, ActionKind, Manual, Observation, Offer, Rulebook, Turn

PRICES = {"fish": 2, "salt": 3, "silk": 9}


class MarketTurn(Turn):
    def legal_actions(self):
        coins = self.observation.facts["coins"]
        goods = [good for good, price in PRICES.items() if price <= coins]
        wares = {"buy": {"good": goods}, "bid": {"coins": range(1, coins + 1)}}
        return [
            Offer("rest"),
            *(Offer(k, params) for k, params in wares.items() if all(params.values())),
        ]

    def after(self, action):
        cost = PRICES.get(action.params.get("good"), action.params.get("coins", 0))
        return MarketTurn(market(self.observation.facts["coins"] - cost), self.strategy)

    def default(self):
        return [buy("fish")]


KINDS = {
    "buy": ActionKind(params=["good"]),
    "bid": ActionKind(params=["coins"]),
    "rest": ActionKind(),
}
MARKET = Rulebook(Manual(name="market", max_actions=3, actions=KINDS), MarketTurn)


def market(coins=5, actor="Ann"):
    return Observation({"round": 1, "actor": actor, "coins": coins})


def buy(good):
    return Action("buy", {"good": good})


def reply(*actions, **more):
    return {"actions": [action.to_dict() for action in actions], **more}
