"""A directory that holds the certificates of one batch."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.paths import StrPath, read_text
from ctxverify.batch.hashing import compute_batch_hash
from ctxverify.certificates.certificate import Certificate
from ctxverify.contexts.episodes import Failure
from ctxverify.errors import InputError, quote_value
from ctxverify.files.episode_paths import get_episode_path


def save_certificates(results: Iterable[object], directory: StrPath) -> list[Path | None]:
    """Save the certificate of result i as `episode-0000i.json` in `directory`.

    A directory holds one batch, so that no certificate is overwritten or attributed to another. Saving the same
    certificates again is allowed.

    Parameters
    ----------
    results : iterable
        Certificates, or results that have one, such as those of `learn_many` and `certify_many`.
    directory : str or path
        It is created if it does not exist.

    Returns
    -------
    list of pathlib.Path or None
        The file of each result, or None for a `Failure` or a result whose `certificate` is None.

    Raises
    ------
    InputError
        If an entry is not a result, or `directory` holds another batch or is locked by one that is running.

    Examples
    --------
    >>> import tempfile
    >>> import ctxverify as cv
    >>> fits = cv.learn_many(cv.episodes([[[1]], [[-1]]], [[1], [1]], family="bp"))
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     [(path.name, cv.check(path).valid) for path in save_certificates(fits, directory)]
    [('episode-00000.json', True), ('episode-00001.json', True)]
    """
    if not isinstance(results, Iterable):
        raise InputError(f"results={quote_value(results)} is not a list; for one result, use .certificate.save(path)")
    certificates = [_get_certificate(result, index) for index, result in enumerate(results)]
    # Each is serialised twice, so that the texts of a large batch are never in memory together.
    digests = [certificate and compute_batch_hash(certificate.to_text()) for certificate in certificates]
    paths: list[Path | None] = [None] * len(certificates)
    with lock_output_directory(Path(directory), compute_batch_hash(digests)):
        for index, certificate in enumerate(certificates):
            if certificate is not None:
                paths[index] = path = get_episode_path(Path(directory), index)
                certificate.save(path)
    return paths


def _get_certificate(result: object, index: int) -> Certificate | None:
    if isinstance(result, Failure):
        return None
    certificate = getattr(result, "certificate", result)
    if certificate is None or isinstance(certificate, Certificate):
        return certificate
    raise InputError(f"results[{index}]={quote_value(result)} is neither a certificate nor a result that has one")


@contextmanager
def lock_output_directory(directory: Path, batch_hash: str) -> Iterator[None]:
    """Reserve `directory` for one batch.

    The lock excludes a concurrent run. The marker file, which holds `batch_hash`, excludes a later run on other input.
    """
    from filelock import FileLock, Timeout

    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, but a batch needs a directory")
    directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory / ".batch.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{directory} is in use by another batch that is running; choose another directory") from None
    with lock:
        marker = directory / ".batch"
        is_same_batch = marker.exists() and read_text(marker) == batch_hash
        if not is_same_batch and any(directory.glob("episode-*.json")):
            raise InputError(f"{directory} holds the certificates of another batch; empty it, or choose another")
        write_text_atomic(marker, batch_hash)
        yield
