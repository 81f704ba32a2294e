"""Optional dependencies: a missing one is a setup error that gives the install command."""

from importlib.util import find_spec

from ..domain.errors import SetupError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Call this before importing *modules*, the top-level packages that *extra* installs."""
    missing = [name for name in modules if find_spec(name) is None]
    if missing:
        raise SetupError(
            f"{purpose} needs {' and '.join(missing)}. "
            f'In your clone of warcoach, run: pip install ".[{extra}]"'
        )
