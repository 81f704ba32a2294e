import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from warcoach.adapters.storage.locks import is_locked, sqlite_uri, take_lock


def test_a_lock_shows_and_keeps_others_out_until_it_is_closed(tmp_path):
    path = tmp_path / "50% \u00e9t\u00e9 #1.lock"
    assert not is_locked(path)
    assert not path.exists()
    with closing(take_lock(path, 0)):
        assert is_locked(path)
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            take_lock(path, 0)
        assert is_locked(path)
    assert not is_locked(path)


def test_a_windows_share_is_kept_out_of_the_host_part():
    assert sqlite_uri(PureWindowsPath(r"\\nas\runs\lock"), "ro") == "file:////nas/runs/lock?mode=ro"
    assert sqlite_uri(PureWindowsPath(r"C:\runs\lock"), "ro") == "file:///C:/runs/lock?mode=ro"
