"""`openwar3` for a Python that a bot starts with `multiprocessing`, which inherits its path."""

import sys

from warcoach.games.rts.api.sdk import sdk_modules

if __name__ == "openwar3":
    sys.modules.update(sdk_modules())
