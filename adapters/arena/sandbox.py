"""Uploaded code: checked, repacked as a ZIP of plain files whose entry point is known, and run.

It runs in bubblewrap, as one process, with no network and no writable disk.
"""

import errno
import io
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import attrs

from ...domain.errors import SetupError
from ...domain.text import one_line, quote
from . import environment
from .bots import BotLog, BotProcess

MAX_UPLOAD_BYTES = 5 * 1024 * 1024
MAX_UNPACKED_BYTES = 20 * 1024 * 1024
MAX_FILES = 500
MAX_PATH_BYTES = 200
MAX_DEPTH = 16
DEFAULT_MAIN = "bot.py"
_LITTER = {"__MACOSX", "__pycache__", ".git", ".DS_Store"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_MIB = 1024 * 1024
_NOBODY = 65534
_KILLED = 128 + 9
_TOOLS = ("bwrap", "prlimit", "setpriv", "nice")
_SYSTEM_PATH = "/usr/bin:/bin"
_BOT, _SOCKET = "/bot", "/run/arena.sock"
_PACKAGE = Path(__file__).parents[2]
# Not the whole of it: in a checkout, the database may lie beside these.
_PACKAGE_PARTS = ("domain", "ports", "application", "adapters", "games", "config")
_CLONE_THREAD = 0x10000
_FORBIDDEN_CALLS = (
    *("fork", "vfork"),
    # Memory that the limit on address space does not count:
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open"),
    # Wide doors into the kernel that no bot needs:
    *("io_uring_setup", "bpf", "perf_event_open", "userfaultfd", "ptrace", "keyctl", "add_key"),
)
_ENVIRONMENT = {
    **environment.PYTHON,
    environment.SOCKET: _SOCKET,
    "PATH": _SYSTEM_PATH,
    "HOME": "/tmp",
    # Each thread would otherwise set aside much of the address space.
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

Mount = tuple[Path, str]  # what is shown, read-only, and where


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


@attrs.frozen(kw_only=True)
class Sandbox:
    """The limits of one bot in one match. It cannot start processes, so they are its totals."""

    memory_mib: int = 512
    cpu_seconds: int = 300
    disk_mib: int = 16
    threads: int = 16

    def __attrs_post_init__(self) -> None:
        for name, value in attrs.asdict(self).items():
            if not 0 < value <= 1_000_000:
                raise SetupError(f"{name} must be from 1 to 1,000,000, not {value}.")

    def check(self, runner: str, secrets: Sequence[Path] = ()) -> None:
        """Raise SetupError unless bots can run here, with none of *secrets* in their sight."""
        if sys.platform != "linux":
            raise _unavailable("it needs Linux")
        for tool in _TOOLS:
            _tool(tool)
        for secret in secrets:
            for shown, _ in _runtime():
                if secret.resolve().is_relative_to(shown.resolve()):
                    raise SetupError(
                        f"{secret} lies inside {shown}, which every bot can read. "
                        "Give another folder to --out, and keep TMPDIR outside it."
                    )
        with _filter() as rules:
            trial = subprocess.run(
                self._command(["-c", f"import {runner}.__main__"], [], rules),
                env=_ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                pass_fds=[rules],
                check=False,
            )
        if trial.returncode:
            said = trial.stderr.decode(errors="replace").strip().splitlines()
            raise _unavailable(f"a trial failed: {one_line(said[-1]) if said else 'no output'}")

    def start(
        self,
        archive: bytes,
        runner: str,
        told: Mapping[str, str],
        cell: Path,
        log: BotLog,
        on_exit: Callable[[int], None],
    ) -> BotProcess:
        """*cell* is this bot's own temporary folder, with the referee's socket in it.

        *told* is added to its environment.
        """
        main = unpack(archive, cell / "bot")
        mounts = [(cell / "bot", _BOT), (cell / "socket", _SOCKET)]

        def explain_exit(code: int) -> None:
            if code == _KILLED:
                log.note(f"The bot was killed. It may use {self.cpu_seconds} s of CPU in a match.")
            on_exit(code)

        with _filter() as rules:
            command = self._command(["-m", runner, f"{_BOT}/{main}"], mounts, rules)
            return BotProcess(command, {**_ENVIRONMENT, **told}, log, explain_exit, [rules])

    def _command(self, python: Sequence[str], own: Sequence[Mount], rules: int) -> list[str]:
        as_nobody, mounts = _leave_root([*_runtime(), *own])
        return [
            *as_nobody,
            *(_tool("nice"), "-n", "10", _tool("bwrap")),
            *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
            *("--die-with-parent", "--new-session", "--hostname", "arena", "--seccomp", str(rules)),
            *("--dev", "/dev", "--size", str(self.disk_mib * _MIB), "--tmpfs", "/tmp"),
            *_links(),
            *(word for source, place in mounts for word in ("--ro-bind", str(source), place)),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", _BOT if own else "/"),
            _tool("prlimit"),
            f"--as={self.memory_mib * _MIB}",
            f"--cpu={self.cpu_seconds}",
            f"--nproc={self.threads + 1}",  # one is bubblewrap's own
            *("--nofile=64", "--core=0"),
            *(sys.executable, "-P", "-B", "-s", *python),
        ]


def _unavailable(why: str) -> SetupError:
    return SetupError(
        f"uploaded code runs only in a sandbox, and there is none here: {why}. Hosting needs Linux "
        "with user namespaces, bubblewrap 0.8 or later, util-linux and libseccomp "
        "(apt-get install bubblewrap libseccomp2)."
    )


def _tool(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise _unavailable(f"{name} is not installed")
    return path


def _top_folders() -> list[Path]:
    return [Path("/", name) for name in ("bin", "lib", "lib64")]


def _links() -> list[str]:
    links = [path for path in _top_folders() if path.is_symlink()]
    return [word for path in links for word in ("--symlink", str(path.readlink()), str(path))]


def _runtime() -> list[Mount]:
    """The system's programs and libraries, this Python and warcoach's code."""
    pythons = (Path(sys.base_prefix), Path(sys.prefix), Path(sys.executable).resolve().parents[1])
    wanted = [Path("/usr"), *(path for path in _top_folders() if not path.is_symlink()), *pythons]
    wanted += [*_PACKAGE.glob("*.py"), *(_PACKAGE / part for part in _PACKAGE_PARTS)]
    shown: list[Path] = []
    for path in wanted:
        if path.exists() and not any(path.is_relative_to(other) for other in shown):
            shown.append(path)
    return [(path, str(path)) for path in shown]


def _leave_root(mounts: Sequence[Mount]) -> tuple[list[str], Sequence[Mount]]:
    """Root is exempt from the limit on threads, so the sandbox is made by another user.

    That user may not be able to reach the mounts, so an outer layer first gathers them in /tmp.
    """
    if sys.platform == "win32" or os.geteuid() != 0:
        return [], mounts
    gathered = [(Path("/tmp", str(number)), place) for number, (_, place) in enumerate(mounts)]
    command = [_tool("bwrap"), "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
    command += ["--die-with-parent", "--tmpfs", "/tmp", "--chdir", "/"]
    for (source, _), (stage, _) in zip(mounts, gathered, strict=True):
        command += ["--ro-bind", str(source), str(stage)]
    command += [_tool("setpriv"), f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    return command, gathered


@contextmanager
def _filter() -> Iterator[int]:
    """The descriptor of a seccomp filter that allows threads, and no other process."""
    try:
        import pyseccomp as seccomp  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except (ImportError, RuntimeError, OSError) as error:
        raise _unavailable(f"pyseccomp cannot be loaded ({error})") from None
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    denied = seccomp.ERRNO(errno.EPERM)
    for call in _FORBIDDEN_CALLS:
        rules.add_rule(denied, call)
    rules.add_rule(denied, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    # A filter cannot read the flags of clone3. Told that there is none, libc uses clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        yield file.fileno()
