"""The conformance check of the GameFacade port, for coached and turn-based games alike."""

import json
import random
from collections.abc import Iterator, Sequence

import attrs

from ...application.match.run import play
from ...application.match.verify import verify
from ...application.recorder import MemorySink
from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions
from ...domain.observation import Observation
from ...domain.policy.actions import Action, Offer
from ...domain.policy.strategy import StrategySpec
from ...domain.policy.validation import first_refusal
from ...domain.structuring import structure, unstructure
from ...ports.game import CoachedMatch, GameFacade, Match, board_of, opened_match, reseed, scene_of
from ...ports.turns import TurnMatch
from ..arena.backends import open_backend
from ..llm import FakeClient

_READ_EVERY_TICKS = 25
_RESEED_AT_STEP = 3


def check_game(game: GameFacade, setup: Setup | None = None, *, most_steps: int = 20_000) -> None:
    """Play *game* from both sides, and raise AssertionError at the first rule that it breaks.

    No model or network is used.

    Args:
        game: The game to check.
        setup: The match to play. By default it lasts one game minute.
        most_steps: A match that takes more steps than this fails.
    """
    given = setup or Setup(game=game.info.name, seed=1, minutes=1.0)
    for side in (0, 1):
        resolved = _check_resolve(game, attrs.evolve(given, side=side))
        _check_twins(game, resolved, most_steps)
    _check_replay(game, resolved)


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


def _check_resolve(game: GameFacade, setup: Setup) -> Setup:
    resolved = game.resolve(setup)
    stored = structure(json.loads(json.dumps(unstructure(resolved))), Setup)
    _require(game.resolve(stored) == resolved, "resolving a resolved setup must change nothing")
    _require(
        (resolved.seed, resolved.side) == (setup.seed, setup.side),
        "resolve() must keep the seed and the side",
    )
    if game.info.opponents:
        try:
            game.resolve(attrs.evolve(setup, opponent="no such opponent"))
        except SetupError:
            return resolved
        raise AssertionError("resolve() must refuse an unknown opponent with SetupError")
    return resolved


def _check_twins(game: GameFacade, setup: Setup, most_steps: int) -> None:
    """Two matches get the same moves, but only one is looked at."""
    chooser = random.Random(setup.seed)
    with opened_match(game.start(setup)) as watched, opened_match(game.start(setup)) as unseen:
        _require(
            isinstance(watched, CoachedMatch | TurnMatch),
            "a match needs every method of either CoachedMatch or TurnMatch",
        )
        first_hash = watched.state_hash()
        for step in range(most_steps):
            if watched.outcome is not None:
                break
            if step == _RESEED_AT_STEP:
                _check_reseed(watched)
                reseed(unseen, step)
            if isinstance(watched, TurnMatch) or step % _READ_EVERY_TICKS == 0:
                _check_reading(watched)
                _check_same(watched, unseen, step)
            before = watched.game_seconds
            _step_both(watched, unseen, chooser)
            _require(watched.game_seconds >= before, "game_seconds must never go back")
        _check_same(watched, unseen, step)
        _check_end(watched, most_steps)
        _require(watched.state_hash() != first_hash, "state_hash() must change as the game does")


def _check_same(watched: Match, unseen: Match, step: int) -> None:
    _require(
        watched.state_hash() == unseen.state_hash() and watched.outcome == unseen.outcome,
        f"two matches with one setup and the same moves differ at step {step}: chance must come "
        "from the seed, and reading a match must not change it",
    )


def _check_reseed(match: Match) -> None:
    before = match.observe(), scene_of(match)
    reseed(match, _RESEED_AT_STEP)
    _require((match.observe(), scene_of(match)) == before, "reseed() must not change the present")


def _check_reading(match: Match) -> None:
    observation, board, scene = match.observe(), board_of(match), scene_of(match)
    _require(isinstance(observation, Observation), "observe() must return an Observation")
    _require(observation == match.observe(), "observe() must give the same twice running")
    if isinstance(match, CoachedMatch) and match.contract is not None:
        match.contract.check(observation)
    if board is None:
        return
    width = len(board.rows[0])
    _require(
        all(len(row) == width and set(row) <= set(".#T~123456789") for row in board.rows),
        "the board's rows must be equally long, and hold only . # T ~ and 1 to 9",
    )
    for piece in scene.pieces:
        on_board = 0 <= piece.x <= width and 0 <= piece.y <= len(board.rows)
        _require(on_board, f"{piece.label} is off the board")


def _step_both(watched: Match, unseen: Match, chooser: random.Random) -> None:
    if isinstance(watched, CoachedMatch) and isinstance(unseen, CoachedMatch):
        watched.step(None)
        unseen.step(None)
    elif isinstance(watched, TurnMatch) and isinstance(unseen, TurnMatch):
        if not watched.awaits_actions:
            watched.advance()
            unseen.advance()
            return
        _check_refusal(watched)
        actions = chooser.choice(list(_legal_turns(watched, chooser)))
        results = watched.play(actions).results
        _require(len(results) == len(actions), "play() must give a result for each action")
        for action, result in zip(actions, results, strict=True):
            _require(not result.refused, f"{action} was offered, yet refused: {result.reason}")
        unseen.play(actions)


def _check_refusal(match: TurnMatch) -> None:
    before = match.state_hash()
    results = match.play([Action("no such action")]).results
    _require(
        results and results[0].refused and match.awaits_actions and match.state_hash() == before,
        "play() must refuse an illegal action, and leave the match as it was",
    )


def _legal_turns(match: TurnMatch, chooser: random.Random) -> Iterator[Sequence[Action]]:
    """The default, one offered action, and one offered sequence."""
    turn = match.rulebook.turn(match.observe(), StrategySpec())
    _require(turn.offers, "a turn must offer at least one action")
    for offer in turn.offers:
        kind = match.rulebook.manual.actions.get(offer.kind)
        _require(
            kind and set(kind.params) == set(offer.params),
            f"the manual lacks the action {offer.kind}({', '.join(offer.params)})",
        )
    sequence = chooser.choice(turn.sequels() or [[turn.offers]])
    for actions in (
        turn.default(),
        [_any_action(turn.offers, chooser)],
        [_any_action(offers, chooser) for offers in sequence],
    ):
        refusal = first_refusal(turn, actions)
        _require(actions and not refusal, f"the rulebook refuses what it offers: {refusal}")
        yield actions


def _any_action(offers: Sequence[Offer], chooser: random.Random) -> Action:
    offer = chooser.choice(offers)
    return Action(offer.kind, {name: chooser.choice(all_) for name, all_ in offer.params.items()})


def _check_end(match: Match, most_steps: int) -> None:
    outcome = match.outcome
    if outcome is None:
        raise AssertionError(f"the match did not end within {most_steps:,} steps")
    _require(-1 <= outcome.margin <= 1, f"the margin must be from -1 to 1, not {outcome.margin}")
    if isinstance(match, TurnMatch):
        _require(not match.awaits_actions, "a match that is over must not await actions")
    scene_of(match)


def _check_replay(game: GameFacade, setup: Setup) -> None:
    sink = MemorySink()
    play(game, setup, FakeClient(), ModelOptions(llm="fake"), sink)
    found = verify(sink.recording(), lambda _: game, open_backend)
    _require(found.verdict == "identical", f"a match must replay identically: {found.detail}")
