"""Try a study before it is played: that every arm starts, and what it would ask of its models."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.llm.budget import estimate_input_tokens
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.ref import ClientDescription
from ...domain.study.design import PLAYBOOK_PACE, Study
from ...ports.game import CoachedMatch, GameFacade
from ...ports.llm import ClientWrapper, LLMClient
from ..match.run import MatchRun, options_in, play
from ..sources import Deliver, ReplySource, Request

_MOST_STEPS = 200
SAMPLE_GAMES = 4


def check_study(study: Study, game: GameFacade) -> Mapping[str, str]:
    """Start each arm and each setup, so that a mistake raises now.

    Returns the fingerprints of the contract, and of each model's prompt.
    """
    fingerprints, width = dict[str, str](), len(study.setups)
    for cell in [*range(width), *range(width, study.cells, width)]:
        first_game = study.games_of(cell)[0]
        arm, setup = study.cell(cell)[0], study.match(first_game)[0]
        try:
            with MatchRun(game, setup, arm.model_options) as run:
                match, contract = run.match, None
                if isinstance(match, CoachedMatch):
                    contract = options_in(match, arm.model_options).contract
        except SetupError as error:
            raise SetupError(f"{arm.name}: {error}") from None
        except Exception:  # It is not the spec's fault. The game will be played, and counted.
            continue
        if arm.advisor.llm == "heuristic" and not (contract and contract.has_heuristic):
            raise SetupError(
                f"{arm.contract or arm.bot or study.game} has no heuristic, since no contract "
                "gives it a playbook. Name a model, as in --llm chat --base-url URL, or use "
                "--llm fake for random legal play."
            )
        if arm.advisor.llm == "heuristic":
            fingerprints[PLAYBOOK_PACE] = f"{game.info.observe_every:g}"
        if contract and arm.advisor.llm != "off":
            whose = f" of {arm.bot}" if arm.bot else ""
            fingerprints.setdefault(f"the contract{whose}", digest(contract.to_dict()))
        if arm.advisor.is_model and (prompt := _first_prompt(study, game, first_game)):
            # The view's figures are left out, in case the game does not repeat exactly.
            texts = [*(m.content for m in prompt.messages[:-1]), re.sub(r"\d+", "", prompt.view)]
            fingerprints.setdefault(f"the prompt of {arm.name}", digest([prompt.version, texts]))
    return fingerprints


class _Asked(BaseException):
    """Ends a match at its first request. The core would catch an Exception."""


class _FirstRequest(ReplySource):
    prompt: Prompt | None = None

    def send(self, request: Request, deliver: Deliver) -> None:
        self.prompt = request.prompt
        raise _Asked


def _first_prompt(study: Study, game: GameFacade, index: int) -> Prompt | None:
    source = _FirstRequest()
    with suppress(_Asked, Exception), MatchRun(game, *study.match(index), source) as run:
        asks = not isinstance(run.match, CoachedMatch) or run.match.contract
        while asks and run.tick < _MOST_STEPS and run.match.outcome is None:
            run.step()
    return source.prompt


@attrs.frozen(kw_only=True)
class Estimate:
    """What a whole study would ask of its models, before repairs and cache hits.

    Tokens and cost err on the high side. *cost* is None if a model has no price.
    """

    games: int
    cells: int
    pairs: int
    model_games: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


class _PromptKeeper(ClientWrapper):
    def __init__(self, inner: LLMClient) -> None:
        super().__init__(inner)
        self.prompts: list[Prompt] = []

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        self.prompts.append(prompt)
        if prompt.playbook_reply is not None:  # Random advice would lose, and soon.
            return Completion(prompt.playbook_reply)
        return self.inner.complete(prompt, timeout=timeout)


def estimate(
    study: Study, game: GameFacade, stand_in: LLMClient, models: Mapping[str, ClientDescription]
) -> Estimate:
    """Play a few games with *stand_in*, and scale up. *models* is by advisor."""
    cells = [cell for cell in range(study.cells) if study.cell(cell)[0].advisor.is_model]
    keeper, scale = _PromptKeeper(stand_in), study.sides * study.pairs / SAMPLE_GAMES
    for trial in range(SAMPLE_GAMES if cells else 0):
        cell = cells[trial * (len(cells) - 1) // (SAMPLE_GAMES - 1)]
        index = trial * study.block_size + study.games_of(cell)[trial % study.sides]
        setup, model_options = study.match(index)
        play(game, setup, keeper, model_options)
    read, written, costs = 0, 0, list[float | None]()
    for model, count in Counter(models[study.cell(cell)[0].advisor.name] for cell in cells).items():
        billed = [model.as_billed(prompt) for prompt in keeper.prompts]
        reads = count * round(scale * sum(map(estimate_input_tokens, billed)))
        writes = count * round(scale * sum(prompt.max_tokens for prompt in billed))
        read, written = read + reads, written + writes
        costs.append(model.prices.at_most(reads, writes) if model.prices else None)
    return Estimate(
        games=study.games,
        cells=study.cells,
        pairs=study.pairs,
        model_games=study.sides * study.pairs * len(cells),
        requests=round(scale * len(keeper.prompts) * len(cells)),
        input_tokens=read,
        output_tokens=written,
        cost=None if None in costs else sum(filter(None, costs), 0.0),
    )
