"""What `learn_many` and `certify_many` share: each result is saved, summarised and journalled as it arrives."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.paths import StrPath
from ctxverify.batch.certificate_store import lock_output_directory
from ctxverify.batch.journal import Journal
from ctxverify.batch.runner import ExecutionOptions, run_batch
from ctxverify.certificates.certificate import Certificate
from ctxverify.contexts.episodes import Failure
from ctxverify.files.episode_paths import get_episode_path

type JsonObject = dict[str, Any]


class CertifiedResult(Protocol):
    """A `Fit` or an `Audit`."""

    @property
    def certificate(self) -> Certificate: ...

    def to_json(self) -> JsonObject: ...


class Codec[Result](NamedTuple):
    """How the journal stores a result. `decode` also takes the index of the episode."""

    encode: Callable[[Result], JsonObject]
    decode: Callable[[int, JsonObject], Result]


_JSON_CODEC = Codec[JsonObject](lambda document: document, lambda _, document: document)


class _WorkerOutput[Value](NamedTuple):
    """A result or its JSON, and the certificate's text until it has been saved."""

    value: Value
    certificate_text: str | None = None


@dataclass(frozen=True)
class CertifiedBatch[Item, Result: CertifiedResult]:
    """A batch in which `solve` gives a result with a certificate for each of the `items`.

    `compute_hash` identifies the items and options. It is called only if there is a directory to write to.
    """

    solve: Callable[[Item], Result]
    items: Sequence[Item | Failure]
    compute_hash: Callable[[], str]
    options: ExecutionOptions
    output_directory: StrPath | None
    journal_directory: StrPath | None

    def collect_results(self, codec: Codec[Result] | None) -> list[Result | Failure]:
        """Return the results. Without a `codec`, there is no journal."""
        return self._run(lambda result: result, codec, "results")

    def collect_json(self) -> list[JsonObject]:
        """Return the JSON of each result, with the path of its `certificate` or None."""
        documents = self._run(lambda result: result.to_json(), _JSON_CODEC, "json")
        return [
            document.to_json()
            if isinstance(document, Failure)
            else document | {"certificate": (path := self._get_certificate_path(index)) and str(path)}
            for index, document in enumerate(documents)
        ]

    def _run[Value](
        self, convert: Callable[[Result], Value], codec: Codec[Value] | None, form: str
    ) -> list[Value | Failure]:
        is_saving = self.output_directory is not None
        batch_hash = self.compute_hash() if is_saving or self.journal_directory is not None else ""
        journal = codec and self._build_journal(f"{batch_hash} {form}", codec)
        function = partial(_solve_and_serialize, self.solve, convert, is_saving)
        directory = self.output_directory
        with nullcontext() if directory is None else lock_output_directory(Path(directory), batch_hash):
            outputs = run_batch(function, self.items, self.options, journal, on_result=self._save_certificate)
        return [output if isinstance(output, Failure) else output.value for output in outputs]

    def _build_journal[Value](self, journal_hash: str, codec: Codec[Value]) -> Journal[_WorkerOutput[Value]] | None:
        def decode_output(index: int, document: JsonObject) -> _WorkerOutput[Value] | None:
            path = self._get_certificate_path(index)
            return _WorkerOutput(codec.decode(index, document)) if path is None or path.exists() else None

        if self.journal_directory is None:
            return None
        return Journal(self.journal_directory, journal_hash, lambda output: codec.encode(output.value), decode_output)

    def _save_certificate[Value](self, index: int, output: _WorkerOutput[Value]) -> _WorkerOutput[Value]:
        if (path := self._get_certificate_path(index)) and output.certificate_text:
            write_text_atomic(path, output.certificate_text)
        return _WorkerOutput(output.value)

    def _get_certificate_path(self, index: int) -> Path | None:
        return None if self.output_directory is None else get_episode_path(Path(self.output_directory), index)


def _solve_and_serialize[Item, Result: CertifiedResult, Value](
    solve: Callable[[Item], Result], convert: Callable[[Result], Value], is_saving: bool, item: Item
) -> _WorkerOutput[Value]:
    """Run in the worker, so that serialisation is parallel too."""
    result = solve(item)
    return _WorkerOutput(convert(result), result.certificate.to_text() if is_saving else None)
