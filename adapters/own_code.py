"""Load what a user names as `module:factory`."""

import pkgutil
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def resolve_own(name: str) -> Any:
    """The current folder is searched only for a module that is not installed."""
    if find_spec(re.split("[.:]", name)[0]) is None:
        sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(name)
