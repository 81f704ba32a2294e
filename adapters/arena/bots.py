"""The BOT of a command line: what kind it is, what it is called, and how it is started."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import attrs

from ...domain.errors import SetupError, known_name, unknown_name
from ...domain.text import one_line
from ..storage.paths import user_path

BUILT_IN: dict[str, Literal["rules", "idle", "remote"]] = {
    "rules": "rules",
    "idle": "idle",
    "remote": "remote",
}
_NAMED = re.compile(r"([\w.-]{1,40})=(.+)", re.DOTALL)
_URL_MARK = "{url}"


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
    if (name := known_name(text, BUILT_IN)) in BUILT_IN:
        return BotSpec(name, BUILT_IN[name])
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
