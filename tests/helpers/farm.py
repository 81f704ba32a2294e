"""A small game with a reviewer of its own."""

from warcoach import Finding, GameInfo, Scene
from warcoach.tests.helpers.colony import ColonyGame, ColonyMatch

FARM = "warcoach.tests.helpers.farm:Farm"


class Farm(ColonyGame):
    """The colony, where a drawn drought loses every game."""

    info = GameInfo(name="farm", draws={"weather": ("fair", "drought")})

    def start(self, setup, inputs=None):
        return FarmMatch(setup)


class FarmMatch(ColonyMatch):
    def __init__(self, setup):
        super().__init__(setup)
        self.is_dry = setup.options["weather"] == "drought"
        self._food = -200 if self.is_dry else 20

    def scene(self):
        return Scene(gauges={"food": [self._food, 0]})

    def reviewer(self):
        return self

    def watch(self):
        pass

    def lead(self):
        return 0.0

    def findings(self):
        yield Finding(kind="weeds", at=5, text="Weeds grew.", severity=1)
        if self.is_dry:
            yield Finding(kind="thirst", at=30, text="The well ran dry.")
