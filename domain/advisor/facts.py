"""What a game's facts can be, and the check that a condition asks nothing else of them."""

import ast
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Literal, TypeAlias

import attrs

from ..errors import SetupError, check_name, unknown_name
from .conditions import WORDS, path_of

Kind: TypeAlias = Literal["number", "flag", "text", "texts", "numbers", "table", "any"]

_KINDS: Mapping[Kind, str] = {
    "number": "a number",
    "flag": "yes or no",
    "text": "a text",
    "texts": "a list of texts",
    "numbers": "a list of numbers",
    "table": "a table of numbers",
    "any": "anything",
}


@attrs.frozen
class Fact:
    """The declaration of one fact of a game's observations. Any fact may also be unknown.

    Args:
        kind: "number", "flag", "text", a list of "texts" or "numbers", a "table" of numbers by
            name, or "any".
        about: One short line on what it means.
        words: All the keys that a table can have, or all the texts. With none, any will do.
        also: Further words, which are never suggested. `*` and `?` are wildcards here.
        like: Other facts, whose words it can have too.
    """

    kind: Kind
    about: str = ""
    words: Sequence[str] = attrs.field(default=(), eq=tuple, kw_only=True)
    also: Sequence[str] = attrs.field(default=(), eq=tuple, kw_only=True)
    like: Sequence[str] = attrs.field(default=(), eq=tuple, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_name("kind", self.kind, _KINDS)

    def can_have(self, word: str) -> bool:
        is_open = not (self.words or self.also)
        return is_open or word in self.words or any(fnmatchcase(word, one) for one in self.also)


@attrs.frozen
class FactChecker:
    """A check of conditions against declared *facts*. It raises SetupError.

    A fact that is not declared may be anything.
    """

    facts: Mapping[str, Fact]

    def __attrs_post_init__(self) -> None:
        for name, fact in self.facts.items():
            for other in sorted(fact.like):
                check_name("fact", other, self.facts, f"facts.{name}.like")

    def check_truth(self, node: ast.expr) -> None:
        """A text is always true, even "none", so it must be compared with something."""
        self._require(node, "number", "flag", "texts", "numbers", "table")

    def kind_of(self, node: ast.expr) -> Fact:
        """What *node* can come to. All that is inside it is checked on the way."""
        match node:
            case ast.Constant(value=value):
                return Fact("text" if isinstance(value, str) else "number")
            case ast.Name(id=word) if word in WORDS:
                return Fact("flag")
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._fact(*path_of(node))
            case ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                for inner in _inside(node):
                    self.check_truth(inner)
                return Fact("flag")
            case ast.Compare(ops=ops):
                for op, (left, right) in zip(ops, pairwise(_inside(node)), strict=True):
                    self._compare(left, op, right)
                return Fact("flag")
            case ast.List() | ast.Tuple():
                kinds = {self.kind_of(inner).kind for inner in _inside(node)}
                return Fact("texts" if "text" in kinds else "numbers" if kinds else "any")
            case ast.Call(func=ast.Name(id=name), args=[argument]):
                sized: Sequence[Kind] = ("text", "texts") if name == "len" else ()
                self._require(argument, "numbers", "table", *sized)
            case _:
                for inner in _inside(node):
                    self._require(inner, "number", "flag")
        return Fact("number")

    def _fact(self, name: str, *keys: str) -> Fact:
        fact = self.facts.get(name, Fact("any"))
        alike = [fact, *(self.facts[other] for other in fact.like)]
        words = [word for one in alike for word in one.words]
        fact = attrs.evolve(fact, words=words, also=[word for one in alike for word in one.also])
        if not keys or fact.kind == "any":
            return fact
        if fact.kind != "table" or len(keys) > 1:
            raise SetupError(f"{name} is {_KINDS[fact.kind]}, so it has no {'.'.join(keys)!r}.")
        _check_word(keys[0], fact, name)
        return Fact("number")

    def _require(self, node: ast.expr, *kinds: Kind) -> Fact:
        fact = self.kind_of(node)
        if fact.kind not in ("any", *kinds):
            name, hint = ast.unparse(node), ""
            if fact.kind in ("table", "texts", "numbers") and "number" in kinds:
                keys = f" or one of its keys, such as {fact.words[0]!r}" if fact.words else ""
                hint = f" Use len({name}){keys * (fact.kind == 'table')}."
            raise SetupError(f"{name} is {_KINDS[fact.kind]}, not {_KINDS[kinds[0]]}.{hint}")
        return fact

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> None:
        if isinstance(op, ast.Eq | ast.NotEq):
            self._equal(left, right)
        elif not isinstance(op, ast.In | ast.NotIn):
            # Texts would go by the alphabet, which suits only such as a bot's own dates.
            if {self.kind_of(left).kind, self.kind_of(right).kind} != {"any", "text"}:
                self._require(left, "number", "flag")
                self._require(right, "number", "flag")
        elif isinstance(right, ast.List | ast.Tuple):
            for item in right.elts:
                self._equal(left, item)
        else:
            within, word = self._require(right, "texts", "numbers", "table", "text"), _text(left)
            member: Kind = "number" if within.kind == "numbers" else "text"
            self._require(left, *(_KINDS if within.kind == "any" else [member]))
            is_part = within.also or any(word in one for one in within.words)
            if word and not (within.kind == "text" and is_part):
                _check_word(word, within, ast.unparse(right))

    def _equal(self, left: ast.expr, right: ast.expr) -> None:
        if _text(left):
            left, right = right, left
        fact, other, word = self.kind_of(left), self.kind_of(right), _text(right)
        shown = {"flag": ("yes", "no"), "number": (), "text": ()}.get(fact.kind, ("none",))
        if "any" in (fact.kind, other.kind) or word in ("unknown", *shown):
            return
        if fact.kind == "text" and word:
            _check_word(word, fact, ast.unparse(left))
        elif fact.kind != other.kind and {fact.kind, other.kind} != {"number", "flag"}:
            raise SetupError(
                f"{ast.unparse(left)} is {_KINDS[fact.kind]}, so it never equals "
                f"{ast.unparse(right)}, which is {_KINDS[other.kind]}."
            )


def _check_word(word: str, fact: Fact, name: str) -> None:
    if not fact.can_have(word):
        what = f"{'key' if fact.kind == 'table' else 'text'} of {name}"
        about = f" {name}: {fact.about}" * bool(fact.about)
        raise SetupError(unknown_name(what, word, fact.words) + about)


def _inside(node: ast.expr) -> list[ast.expr]:
    return [inner for inner in ast.iter_child_nodes(node) if isinstance(inner, ast.expr)]


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
