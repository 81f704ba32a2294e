"""What `import warcoach` loads, and when."""

import subprocess
import sys

import pytest

import warcoach

OURS = "[name for name in sys.modules if name.split('.')[0] == 'warcoach']"


def printed(code):
    return subprocess.check_output([sys.executable, "-c", f"import sys; {code}"], text=True).split()


def test_an_advisor_loads_at_most_fifty_of_our_modules():
    loaded = printed(f"from warcoach import Advisor; print(*{OURS})")
    assert "warcoach.application.advisor" in loaded
    assert len(loaded) <= 50, loaded


def test_the_public_modules_need_no_import_of_their_own():
    code = "import warcoach as w; w.JsonlSink; w.adapters.llm.LocalLedger; w.testing.check_game"
    assert printed(code) == []


def test_a_star_gives_the_public_names_and_nothing_else():
    names = {}
    exec("from warcoach import *", names)
    assert names["Advisor"] is warcoach.Advisor
    assert not names.keys() & {"TYPE_CHECKING", "import_module", "sys"}
    with pytest.raises(AttributeError, match="no attribute 'Adviser'"):
        _ = warcoach.Adviser
