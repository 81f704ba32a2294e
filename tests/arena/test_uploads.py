"""What an upload may hold."""

import io
import stat
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach.adapters.arena.sandbox import MAX_FILES, MAX_UNPACKED_BYTES, repack, unpack
from warcoach.domain.errors import SetupError


def zipped(*names, content=b"pass\n", method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


def link():
    entry = zipfile.ZipInfo("data")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("upload", "main", "entry", "others"),
    [
        (b"\xef\xbb\xbfpass\r\n", None, "bot.py", []),
        (zipped("bot.py", "lib/é.py"), None, "bot.py", ["lib/é.py"]),
        (zipped("My Bot/", "My Bot/bot.py", "__MACOSX/My Bot/._bot.py"), None, "bot.py", []),
        (zipped("mine\\bot.py", "mine\\lib\\a.py"), None, "bot.py", ["lib/a.py"]),
        (zipped("only.py", "notes.txt"), None, "only.py", ["notes.txt"]),
        (zipped("a.py", "b.py"), "b.py", "b.py", ["a.py"]),
    ],
    ids=["file", "zip", "macos", "powershell", "one script", "named"],
)
def test_uploads_as_people_make_them(tmp_path, upload, main, entry, others):
    assert unpack(repack(upload, main), tmp_path) == entry
    files = [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")]
    assert sorted(files) == sorted([entry, *others])


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: zipped("bot.py", "../out.py"), "outside"),
        (lambda: zipped("bot.py", "a/../../out.py"), "outside"),
        (lambda: zipped("bot.py", "..\\out.py"), "outside"),
        (lambda: zipped("bot.py", "/out.py"), "outside"),
        (lambda: zipped("bot.py", "C:/out.py"), "outside"),
        (lambda: zipped("bot.py", link()), "link"),
        (lambda: zipped("bot.py", "./bot.py"), "twice"),
        (lambda: zipped("bot.py", "bot.py/a"), "both a file and a folder"),
        (lambda: zipped("bot.py", "a" * 300), "too long"),
        (lambda: zipped("bot.py", "a\x1b[2J"), "unprintable"),
        (lambda: zipped(*map(str, range(MAX_FILES + 1))), "more than 500 files"),
        (lambda: zipped("a", "b", content=bytes(MAX_UNPACKED_BYTES // 2 + 1)), "20 MiB"),
        (lambda: zipped("bot.py", method=zipfile.ZIP_BZIP2), "plain ZIP"),
        (lambda: zipped("a.py", "b.py"), "main=NAME"),
        (lambda: zipped("bot.py")[:-9], "damaged"),
        (lambda: b"", "one Python file"),
        (lambda: "pass\n".encode("utf-16"), "UTF-16"),
        (lambda: b"import aimport b", "--data-binary"),
    ],
)
def test_an_unsafe_or_unusable_upload_is_refused(make, why):
    with pytest.raises(SetupError, match=why):
        repack(make())


SOUND = zipped(zipfile.ZipInfo("bot.py"), zipfile.ZipInfo("lib/a.py"))


@given(st.dictionaries(st.integers(4, len(SOUND) - 1), st.integers(0, 255), min_size=1, max_size=3))
def test_a_damaged_archive_is_refused_or_stays_inside(damage):
    upload = bytes(damage.get(place, byte) for place, byte in enumerate(SOUND))
    try:
        names = zipfile.ZipFile(io.BytesIO(repack(upload))).namelist()
    except SetupError:
        return
    assert not any(name.startswith("/") or ".." in name.split("/") for name in names)
