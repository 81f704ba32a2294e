"""A dry run: what a study would ask of its models, from a few games with a stand-in."""

from collections.abc import Mapping

import attrs

from ...domain.model.budget import Prices, estimate_input_tokens
from ...domain.model.exchange import Completion, Prompt
from ...domain.study.design import Study
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ..match.run import play

SAMPLE_GAMES = 4


@attrs.frozen(kw_only=True)
class Estimate:
    """What a whole study would ask of its models, before repairs and cache hits.

    Tokens and cost err on the high side. *cost* is None if a model has no price.
    """

    games: int
    model_games: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


@attrs.define
class _Counting:
    inner: LLMClient
    requests: int = 0
    read: int = 0
    written: int = 0

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        self.requests += 1
        self.read += estimate_input_tokens(prompt)
        self.written += prompt.max_tokens
        if prompt.playbook_reply is not None:  # Random advice would lose, and soon.
            return Completion(prompt.playbook_reply)
        return self.inner.complete(prompt, timeout=timeout)

    def close(self) -> None:
        pass


def estimate(
    study: Study, game: GameFacade, stand_in: LLMClient, prices: Mapping[str, Prices | None]
) -> Estimate:
    """Play a few games with *stand_in*, and scale up. *prices* is by advisor."""
    cells = [cell for cell in range(study.cells) if study.cell(cell)[0].advisor.is_model]
    if not cells:
        return Estimate(games=study.games)
    counted = _Counting(stand_in)
    for trial in range(SAMPLE_GAMES):
        cell = cells[trial * (len(cells) - 1) // (SAMPLE_GAMES - 1)]
        index = trial * study.block_size + study.games_of(cell)[trial % study.sides]
        setup, model_options = study.match(index)
        play(game, setup, counted, model_options)
    scale = study.sides * study.pairs / SAMPLE_GAMES
    read, written = round(scale * counted.read), round(scale * counted.written)
    tariffs = [prices[study.cell(cell)[0].advisor.name] for cell in cells]
    return Estimate(
        games=study.games,
        model_games=study.sides * study.pairs * len(cells),
        requests=round(scale * counted.requests * len(cells)),
        input_tokens=read * len(cells),
        output_tokens=written * len(cells),
        cost=sum(t.of(read, written) for t in tariffs if t) if all(tariffs) else None,
    )
