"""A bot is shown the same facts under a command as with its own advisor."""

import warcoach
from warcoach.games.rts import BotRunner, Match, load_bot, load_map
from warcoach.testing import ScriptedClient

BOT = """
import dataclasses, enum
import warcoach
from openwar3 import Bot

class Mode(enum.Enum):
    ATTACK = 1
    DEFEND = 2

@dataclasses.dataclass
class Goal:
    food: int
    mode: Mode

class Mine(warcoach.Coached, Bot):
    def coach_facts(self, g):
        return {"doing": Mode.DEFEND, "goal": Goal(40, Mode.ATTACK)}
"""


def test_a_command_shows_what_the_bots_own_advisor_shows(tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    under_command, own = ScriptedClient(["{}"] * 9), ScriptedClient(["{}"] * 9)
    result = warcoach.play(
        "rts", under_command, bot=tmp_path / "bot.py", minutes=0.3, every=10, out=tmp_path
    )
    match, bot = Match(load_map("crossing"), ("human", "orc")), load_bot(tmp_path / "bot.py")()
    bot.make_advisor = lambda g: warcoach.Advisor(
        own, warcoach.load_contract("warcraft"), latency=0
    )
    runner = BotRunner(bot, match.game(0))
    while not own.prompts and match.seconds < 10:
        runner.tick()
        match.step()
    runner.end("draw")

    assert result.first_error is None
    first, second = (llm.prompts[-1].observation.facts for llm in (under_command, own))
    assert first.keys() == second.keys()
    for facts in (first, second):
        assert (facts["doing"], facts["goal"]) == ("DEFEND", {"food": 40, "mode": "ATTACK"})


def test_a_command_shows_that_the_coach_has_the_army_and_so_does_its_replay(tmp_path):
    """An Undead player starts with a ghoul, which is an army to lead."""
    (tmp_path / "bot.py").write_text(BOT)
    llm = ScriptedClient([{"posture": "hold"}, "{}", "{}"])
    given = {"bot": tmp_path / "bot.py", "race": "undead", "minutes": 0.45, "every": 10}
    result = warcoach.play("rts", llm, out=tmp_path, **given)
    assert [prompt.observation.facts["led_to"] for prompt in llm.prompts] == [
        "none",
        "hold",
        "none",
    ]
    assert warcoach.replay(result.replay).end is not None
