"""Try a study's arms and setups before any game is played, and note what each is asked."""

import re
from collections.abc import Mapping
from contextlib import suppress

from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.llm.exchange import Prompt
from ...domain.study.design import Study
from ...ports.game import CoachedMatch, GameFacade
from ..match.run import MatchRun, options_in
from ..sources import Deliver, Request

_MOST_STEPS = 200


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
                match, options = run.match, arm.model_options
                contract = (
                    options_in(match, options).contract if isinstance(match, CoachedMatch) else None
                )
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


class _FirstRequest:
    prompt: Prompt | None = None

    def send(self, request: Request, deliver: Deliver) -> None:
        self.prompt = request.prompt
        raise _Asked

    def close(self) -> None:
        pass


def _first_prompt(study: Study, game: GameFacade, index: int) -> Prompt | None:
    source = _FirstRequest()
    with suppress(_Asked, Exception), MatchRun(game, *study.match(index), source) as run:
        asks = not isinstance(run.match, CoachedMatch) or run.match.contract
        while asks and run.tick < _MOST_STEPS and run.match.outcome is None:
            run.step()
    return source.prompt
