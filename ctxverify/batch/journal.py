"""An append-only log of finished episodes, from which an interrupted batch resumes."""

import hashlib
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ctxverify._util.paths import StrPath


@dataclass(frozen=True)
class Journal[Result]:
    """One line for each finished episode: a CRC-32, then the JSON of its index and result.

    Attributes
    ----------
    directory
        Where the file is kept.
    batch_hash
        From `compute_batch_hash`. It names the file, so that no other batch's results are read.
    encode
        Converts a result to JSON.
    decode
        Converts an index and that JSON back to a result, or to None if the episode must run again.
    """

    directory: StrPath
    batch_hash: str
    encode: Callable[[Result], Any] = lambda result: result
    decode: Callable[[int, Any], Result | None] = lambda _, document: document

    @cached_property
    def path(self) -> Path:
        name = hashlib.sha256(f"{self.batch_hash} {version('ctxverify')}".encode()).hexdigest()[:32]
        return Path(self.directory, f"unfinished-{name}.log")

    def read_results(self) -> dict[int, Result]:
        """Return the results so far by index. A line that was truncated by a crash fails its checksum."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        results = {}
        with self.path.open("a+b") as stream:  # append mode, so that an unwritable file fails before any work
            stream.seek(0)
            for line in stream:
                checksum, _, entry = line.rstrip().partition(b" ")
                if entry and checksum == _compute_checksum(entry):
                    index, document = json.loads(entry)
                    results[index] = self.decode(index, document)
        return {index: result for index, result in results.items() if result is not None}

    def append_result(self, index: int, result: Result) -> None:
        entry = json.dumps([index, self.encode(result)], separators=(",", ":")).encode()
        with self.path.open("ab") as stream:
            # The newline comes first, to end a line that a crash has truncated.
            stream.write(b"\n%s %s" % (_compute_checksum(entry), entry))

    def delete_file(self) -> None:
        self.path.unlink(missing_ok=True)


def _compute_checksum(entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry)
