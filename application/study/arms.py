"""What comparisons and sweeps share in their design: arms that differ in bot or contract."""

import attrs

from ...domain.advisor.contract import Contract
from ...domain.draws import asked_for, undrawn
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.game import Setup
from ...domain.study.design import BOT, BUILT_IN_BOT, Arm
from ...ports.game import GameFacade, resolve


def resolved_for_study(game: GameFacade, setup: Setup) -> Setup:
    """*setup* resolved, but for what is "random", which each seed draws for itself."""
    return undrawn(resolve(game, setup), asked_for(setup, game.info.draws))


def with_bot(arm: Arm, bot: str, game: GameFacade, setup: Setup) -> Arm:
    """*arm*, played by the bot in the file *bot*. *setup* names no bot."""
    if bot == BUILT_IN_BOT:
        return attrs.evolve(arm, bot=bot)
    if not bot.strip():
        raise SetupError(f"a bot is a file's path or {BUILT_IN_BOT!r}, and this one is empty.")
    without = game.resolve(setup)
    played = game.resolve(attrs.evolve(without, options={**without.options, BOT: bot}))
    options, files = _added(without.options, played.options), _added(without.files, played.files)
    if not (options or files):
        raise SetupError(f"{setup.game} takes no bot file.")
    return attrs.evolve(arm, bot=bot, options=options, files=files)


def with_contract(arm: Arm, name: str, contract: Contract | None) -> Arm:
    """*arm* under the *contract* that is called *name*. With None it keeps its bot's own."""
    options = attrs.evolve(arm.model_options, contract=contract)
    return attrs.evolve(arm, contract=name, model_options=options)


def named_by(arm: Arm, *, strategy: bool) -> Arm:
    """*arm*, with its bot, its contract and perhaps its *strategy* in its name."""
    parts = [
        arm.bot and f"bot {arm.bot}",
        None if arm.bot and arm.advisor.llm == "off" else arm.name,
        f"strategy {arm.strategy}" if strategy else None,
        arm.contract and f"contract {arm.contract}",
    ]
    return attrs.evolve(arm, name=", ".join(filter(None, parts)))


def _added(before: JsonObject, after: JsonObject) -> JsonObject:
    return {key: value for key, value in after.items() if before.get(key) != value}
