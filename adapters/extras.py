"""Code that loads only when it is asked for: optional dependencies, and a user's own."""

import pkgutil
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..domain.errors import SetupError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Give the install command of *extra*, unless its top-level packages *modules* are there."""
    missing = [name for name in modules if find_spec(name) is None]
    if missing:
        raise SetupError(
            f"{purpose} needs {' and '.join(missing)}. "
            f'In your clone of warcoach, run: pip install ".[{extra}]"'
        )


def resolve_own(name: str) -> Any:
    """Load `module:factory`. The current folder is searched only for what is not installed."""
    if find_spec(re.split("[.:]", name)[0]) is None:
        sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(name)
