"""Asks pytest which tests claim the units of a paper, without running any test."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ctxverify._util.paths import read_text
from ctxverify.errors import InputError

_MAX_ERROR_LENGTH = 300


def collect_report(proofs_path: Path, test_paths: Sequence[Path], only: str | None = None) -> dict[str, Any]:
    """Return the JSON report of `pytest --collect-only`. Raise `InputError` if pytest does not write one.

    pytest runs in a subprocess, because collection imports the project's test modules.
    """
    with TemporaryDirectory() as output_directory:
        report_path = Path(output_directory, "steps.json")
        command = [sys.executable, "-m", "pytest", "--collect-only", "-q"]
        command += [f"--steps={proofs_path}", f"--steps-json={report_path}"]
        if only is not None:
            command.append(f"--steps-only={only}")
        command += [str(path.absolute()) for path in test_paths]
        process = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if not report_path.exists():
            output = " ".join((process.stderr or process.stdout).split())
            raise InputError(f"pytest could not collect the tests: {output[-_MAX_ERROR_LENGTH:]}")
        return json.loads(read_text(report_path))
