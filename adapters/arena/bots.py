"""A bot in the Arena: what the BOT of a command line names, its process and its log."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NoReturn
from urllib.parse import quote

import attrs

from ...domain.errors import SetupError, known_name, unknown_name
from ...domain.text import one_line
from ..storage.paths import failing_as, no_links, user_path

BUILT_IN: Sequence[Literal["rules", "idle", "remote"]] = ("rules", "idle", "remote")
_NAMED = re.compile(r"([\w.-]{1,40})=(.+)", re.DOTALL)
_URL_MARK = "{url}"
if sys.platform == "win32":
    from ..processes.windows_job import CREATE_SUSPENDED, WindowsJob

    # Its own group keeps our Ctrl-C from it. It is in its job before it can start anything.
    _CREATION_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED
else:
    _CREATION_FLAGS = 0

HEAD_BYTES = 768 * 1024
TAIL_BYTES = 256 * 1024  # a crash's traceback comes last
_END_SECONDS = 0.5
_READ_BYTES = 64 * 1024
_READ_PAUSE = 0.005  # a bot that prints without end waits for us, and not we for it


@attrs.frozen
class BotSpec:
    """A bot as a command names it.

    *source* is a file's path or a command. An upload has its files in *archive*, a ZIP.
    """

    name: str
    kind: Literal["rules", "idle", "remote", "file", "cmd", "upload"]
    source: str = ""
    archive: bytes = attrs.field(default=b"", repr=False)

    @property
    def is_python(self) -> bool:
        return self.kind in ("rules", "file", "upload")

    @property
    def files(self) -> list[str]:
        """Those that its source names."""
        words = _words(self.source) if self.kind == "cmd" else [self.source]
        return list(filter(os.path.isfile, words))

    def command(self, runner: str, url: str) -> list[str] | str:
        if self.is_python:
            # -P: a file in the current folder must not stand in for a library.
            return [sys.executable, "-P", "-m", runner, self.source or self.kind]
        if os.name == "nt":
            return _windows_command(self.source, url)
        return [word.replace(_URL_MARK, url) for word in shlex.split(self.source)]


def read_bot(given: str | os.PathLike[str]) -> BotSpec:
    """`rules`, `idle`, `remote`, a Python file or `cmd:COMMAND`, any of them after `NAME=`."""
    text = os.fspath(given)
    if (named := _NAMED.fullmatch(text)) and not os.path.isfile(text):  # noqa: PTH113
        return attrs.evolve(read_bot(named[2]), name=named[1])
    for kind in BUILT_IN:
        if known_name(text, BUILT_IN) == kind:
            return BotSpec(kind, kind)
    if text.startswith("cmd:"):
        return _command(text.removeprefix("cmd:").strip())
    path = user_path(text)
    if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it takes any text
        if path.suffix.lower() not in (".py", ".pyw"):
            raise SetupError(f'{text} is not a Python file. Run any other as "cmd:PROGRAM FILE".')
        return BotSpec(_name_of(path), "file", str(path.resolve()))
    if path.suffix or len(path.parts) > 1:
        raise SetupError(f"There is no bot file at {text}.")
    raise SetupError(f"{unknown_name('bot', text, BUILT_IN)} Or give a Python file or cmd:COMMAND.")


def _command(command: str) -> BotSpec:
    try:
        words = _words(command)
    except ValueError as error:
        raise SetupError(f"cmd:{command} cannot be read: {error}.") from None
    if not words:
        raise SetupError('cmd: needs a command, as in "cmd:node bot.mjs".')
    if shutil.which(words[0]) is None:
        raise SetupError(f"cmd:{command} cannot be run: there is no program {words[0]!r}.")
    # Named for a file, and never for another argument, which may be a secret.
    script = next(filter(os.path.isfile, words[1:]), words[0])
    return BotSpec(_name_of(Path(script)), "cmd", command)


def _windows_command(command: str, url: str) -> str:
    """Left to itself, Windows looks beside our own Python before PATH, and only for an .exe."""
    typed = shlex.split(command, posix=False)[0]
    program = shutil.which(typed.strip('"')) or typed.strip('"')
    rest = command.removeprefix(typed)
    if program.lower().endswith((".cmd", ".bat")):
        # cmd.exe reads this line, and would split the URL at = or run what follows an &.
        rest = re.sub(r'(?<!\S)[^\s"]*\{url}[^\s"]*(?!\S)', r'"\g<0>"', rest)
        url = quote(url, safe=":/?=[]")
    return f'"{program}"{rest.replace(_URL_MARK, url)}'


def _words(command: str) -> list[str]:
    return [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]


def _name_of(path: Path) -> str:
    name = path.resolve().parent.name if path.stem in ("bot", "main") else path.stem
    return one_line(name or path.stem)[:40]


class BotLog:
    """The start and the end of a bot's output, with the referee's notes. Safe from any thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with failing_as(f"{path}: cannot be written"):
            self._file = no_links(path.parent, path.name).open("wb", buffering=0)
        self._lock = threading.Lock()
        self._size = 0
        self._tail = b""

    def write(self, data: bytes) -> None:
        # A full disk or a late write costs the log, and not the match.
        with self._lock, suppress(OSError, ValueError):
            room = max(0, HEAD_BYTES - self._size)
            self._size += len(data)
            self._tail = (self._tail + data[room:])[-TAIL_BYTES:]
            self._file.write(data[:room])

    def note(self, text: str) -> None:
        self.write(f"referee: {one_line(text)}\n".encode())

    def close(self) -> None:
        with self._lock, suppress(OSError), self._file:
            if (lost := self._size - HEAD_BYTES - len(self._tail)) > 0:
                self._file.write(f"\nreferee: {lost:,} bytes of output are left out.\n".encode())
            self._file.write(self._tail)


class BotProcess:
    """A bot's running process, whose output goes to *log*.

    *on_exit* gets the exit code, on another thread, unless `stop` ended the process.
    """

    def __init__(
        self,
        command: Sequence[str] | str,
        environment: Mapping[str, str],
        log: BotLog,
        on_exit: Callable[[int], None],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=pass_fds,
            start_new_session=True,
            creationflags=_CREATION_FLAGS,
        )
        if sys.platform == "win32":
            try:
                self._job = WindowsJob(self._process.pid)
            except OSError:
                self._process.kill()
                raise
        self._stopped = False
        self._thread = threading.Thread(target=self._follow, args=(log, on_exit), daemon=True)
        self._thread.start()

    def wait(self, seconds: float) -> None:
        self._thread.join(max(0.0, seconds))

    def stop(self) -> None:
        """End the process, and any that it has started."""
        self._stopped = True
        if sys.platform == "win32":
            self._job.close()
        else:
            self._process.terminate()  # A Python bot then ends the children that left its group.
            self.wait(_END_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self.wait(1.0)

    def _follow(self, log: BotLog, on_exit: Callable[[int], None]) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while data := output.read(_READ_BYTES):
                log.write(data)
                time.sleep(_READ_PAUSE)
        code = self._process.wait()
        if not self._stopped:
            on_exit(code)


def stop_on_sigterm() -> None:
    """Unwind as for Ctrl-C, so that no bot is left running."""

    def interrupt(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
