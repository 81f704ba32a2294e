"""JSON files that name their format and its version, and that are replaced whole."""

import json
import time
from pathlib import Path

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject, json_or_none
from ...domain.structuring import unstructure
from ...domain.text import quote
from .paths import failing_as, no_links


@attrs.frozen
class JsonFormat:
    """One kind of file. It writes *version*, and reads that and every earlier one."""

    name: str
    version: int
    most_mib: int = 64
    mode: int = 0o666

    def write(self, path: Path, **parts: object) -> None:
        """A reader finds the old file or the new one, never a part. Raises OSError."""
        stored = {"format": self.name, "version": self.version, **unstructure(parts)}
        draft = no_links(path.parent, f"{path.stem}.part")
        draft.touch(self.mode)
        draft.write_bytes(json.dumps(stored).encode() + b"\n")
        draft.replace(path)

    def read(self, path: Path, where: str) -> JsonObject:
        """Raises SetupError, which starts with *where*."""
        with failing_as(f"{where}: cannot be read"):
            try:
                file = path.open("rb")
            except PermissionError:  # Windows refuses for the moment in which a file is replaced.
                time.sleep(0.02)
                file = path.open("rb")
            with file:
                text = file.read((self.most_mib << 20) + 1)
        if len(text) > self.most_mib << 20:
            raise SetupError(f"{where}: larger than the limit of {self.most_mib} MiB.")
        if (stored := json_or_none(text)) is None:
            raise SetupError(f"{where}: is damaged: it is not JSON.")
        if not isinstance(stored, dict) or stored.get("format") != self.name:
            raise SetupError(f"{where}: is not a {self.name.replace('-', ' ')} file.")
        if stored.get("version") not in range(1, self.version + 1):
            raise SetupError(
                f"{where}: has format {quote(stored.get('version'))}, and this warcoach reads "
                f"formats up to {self.version}. Upgrade warcoach."
            )
        return stored
