"""A dry run: what a study would ask of its models, from a few games with a stand-in."""

from collections import Counter
from collections.abc import Mapping

import attrs

from ...domain.llm.budget import estimate_input_tokens
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.ref import ClientDescription
from ...domain.study.design import Study
from ...ports.game import GameFacade
from ...ports.llm import ClientWrapper, LLMClient
from ..match.run import play

SAMPLE_GAMES = 4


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
    if not cells:
        return Estimate(games=study.games, cells=study.cells, pairs=study.pairs)
    keeper = _PromptKeeper(stand_in)
    for trial in range(SAMPLE_GAMES):
        cell = cells[trial * (len(cells) - 1) // (SAMPLE_GAMES - 1)]
        index = trial * study.block_size + study.games_of(cell)[trial % study.sides]
        setup, model_options = study.match(index)
        play(game, setup, keeper, model_options)
    scale = study.sides * study.pairs / SAMPLE_GAMES
    read = written = 0
    cost: float | None = 0.0
    for model, count in Counter(models[study.cell(cell)[0].advisor.name] for cell in cells).items():
        billed = [model.as_billed(prompt) for prompt in keeper.prompts]
        reads = count * round(scale * sum(map(estimate_input_tokens, billed)))
        writes = count * round(scale * sum(prompt.max_tokens for prompt in billed))
        read, written = read + reads, written + writes
        cost = (
            cost + model.prices.at_most(reads, writes)
            if model.prices and cost is not None
            else None
        )
    return Estimate(
        games=study.games,
        cells=study.cells,
        pairs=study.pairs,
        model_games=study.sides * study.pairs * len(cells),
        requests=round(scale * len(keeper.prompts) * len(cells)),
        input_tokens=read,
        output_tokens=written,
        cost=cost,
    )
