"""An upload, checked and repacked as a ZIP of plain files whose entry point is known."""

import io
import stat
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ...domain.errors import SetupError
from ...domain.text import one_line, quote

MAX_UPLOAD_BYTES = 5 * 1024 * 1024
MAX_UNPACKED_BYTES = 20 * 1024 * 1024
MAX_FILES = 500
MAX_PATH_BYTES = 200
MAX_DEPTH = 16
DEFAULT_MAIN = "bot.py"
_LITTER = {"__MACOSX", "__pycache__", ".git", ".DS_Store"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


def repack(upload: bytes, main: str | None = None) -> bytes:
    """From one Python file or a ZIP. Nothing in it is run or compiled. Raises SetupError."""
    if upload.startswith(b"PK\x03\x04"):
        files = _without_top_folder(_read_zip(upload), main)
        main = _entry_point(files, main)
    else:
        files, main = {DEFAULT_MAIN: _python_text(upload)}, DEFAULT_MAIN
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = main.encode()
        for name, content in sorted(files.items()):
            archive.writestr(name, content)
    return packed.getvalue()


def unpack(repacked: bytes, folder: Path) -> str:
    """Write the files where any user can read them, and return the entry point's name."""
    with zipfile.ZipFile(io.BytesIO(repacked)) as archive:
        archive.extractall(folder)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        return archive.comment.decode()


def _python_text(upload: bytes) -> bytes:
    if upload.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise SetupError("the file is UTF-16, which Python cannot run. Save it as UTF-8.")
    if not upload.strip() or b"\0" in upload:
        raise SetupError("send one Python file or a ZIP, as with curl --data-binary @bot.py.")
    if b"\n" not in upload and b"\r" not in upload:
        raise SetupError("the file has lost its line breaks. With curl use --data-binary, not -d.")
    return upload


def _read_zip(upload: bytes) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = MAX_UNPACKED_BYTES
    try:
        with zipfile.ZipFile(io.BytesIO(upload)) as archive:
            if len(archive.infolist()) > 10 * MAX_FILES:
                raise SetupError(f"the archive has more than {MAX_FILES} files.")
            for entry in archive.infolist():
                if (name := _safe_name(entry)) is None:
                    continue
                if name in files:
                    raise SetupError(f"the archive has {quote(name)} twice.")
                if len(files) == MAX_FILES:
                    raise SetupError(f"the archive has more than {MAX_FILES} files.")
                # Counted as it comes out, since the sizes that an archive declares may be false.
                with archive.open(entry) as file:
                    files[name] = file.read(room + 1)
                if (room := room - len(files[name])) < 0:
                    raise SetupError("the archive unpacks to more than 20 MiB.")
    except SetupError:
        raise
    except _DAMAGE as error:
        raise SetupError(f"the archive is damaged: {one_line(str(error))[:200]}") from None
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    if both := folders & files.keys():
        raise SetupError(f"the archive has {quote(min(both))} as both a file and a folder.")
    return files


def _safe_name(entry: zipfile.ZipInfo) -> str | None:
    """None for what is left out. Windows PowerShell writes its separators as backslashes."""
    written = entry.filename.replace("\\", "/")
    path = PurePosixPath(written)
    if path.is_absolute() or ".." in path.parts or ":" in written:
        raise SetupError(f"{quote(written)} would lie outside the bot's folder.")
    if written.endswith("/") or _LITTER.intersection(path.parts):
        return None
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        raise SetupError(f"{quote(written)} is a link or a device. Send plain files only.")
    too_long = len(written.encode()) > MAX_PATH_BYTES or len(path.parts) > MAX_DEPTH
    if too_long or not path.parts or one_line(written) != written:
        raise SetupError(f"the name {quote(written)} is empty, too long or unprintable.")
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SetupError(f"{quote(written)} is encrypted or oddly compressed. Send a plain ZIP.")
    return str(path)


def _without_top_folder(files: dict[str, bytes], main: str | None) -> Mapping[str, bytes]:
    """People zip the folder as often as they zip what is in it."""
    tops = {name.partition("/")[:2] for name in files}
    if len(tops) != 1 or not tops.pop()[1] or main in files:
        return files
    return {name.partition("/")[2]: content for name, content in files.items()}


def _entry_point(files: Mapping[str, bytes], main: str | None) -> str:
    scripts = sorted(name for name in files if name.endswith(".py"))
    chosen = main or (scripts[0] if len(scripts) == 1 else DEFAULT_MAIN)
    if chosen not in scripts:
        raise SetupError(
            f"the archive has no Python file {quote(chosen)}. Name the bot's file {DEFAULT_MAIN}, "
            f"or add ?main=NAME to the URL. It has: {', '.join(scripts[:10]) or 'none'}."
        )
    return chosen
