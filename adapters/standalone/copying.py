"""Copy definitions out of warcoach's own source, so that a compiled file cannot drift."""

import ast
import inspect
from collections.abc import Iterable
from importlib import import_module

# A compiled file needs no read-only values, and has no errors of its own.
_PLAINER = {"FrozenDict": "dict", "FrozenList": "list", "SetupError": "ValueError"}


class _ForOldPython(ast.NodeTransformer):
    """Takes out annotations, and all of a docstring but its first line."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        if docstring := ast.get_docstring(node):
            node.body[0] = ast.Expr(ast.Constant(docstring.partition("\n\n")[0]))
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], self.visit(node.value or ast.Constant(None)), lineno=0)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(_PLAINER.get(node.id, node.id), node.ctx)


def names_in(node: ast.AST, use: type = ast.Load) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def copied(module_name: str, names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The imports and the definitions that these names of a module need, in an order that runs."""
    imports, definitions = set[str](), dict[str, None]()

    def copy(name: str, package: str | None, wanted: set[str]) -> None:
        module = import_module(name, package)
        body = _ForOldPython().visit(ast.parse(inspect.getsource(module))).body
        needed: list[ast.stmt] = []
        while more := [one for one in body if _defined_by(one) & wanted and one not in needed]:
            needed += more
            wanted = wanted.union(*(names_in(one) - _locals_of(one) for one in more))
        for node in (one for one in body if one in needed):
            used = sorted(_defined_by(node) & wanted)
            if isinstance(node, ast.ImportFrom) and node.level:
                copy("." * node.level + (node.module or ""), module.__package__, {*used})
            elif isinstance(node, ast.ImportFrom):
                imports.update(f"from {node.module} import {one}" for one in used)
            elif isinstance(node, ast.Import):
                imports.add(ast.unparse(node))
            else:
                definitions[ast.unparse(node)] = None

    copy(module_name, None, {*names})
    return sorted(imports, key=lambda line: (line.startswith("from"), line)), list(definitions)


def _defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.name for alias in node.names}
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return names_in(node, ast.Store) if isinstance(node, ast.Assign) else set()


def _locals_of(node: ast.stmt) -> set[str]:
    arguments = {one.arg for one in ast.walk(node) if isinstance(one, ast.arg)}
    return arguments | names_in(node, ast.Store)
