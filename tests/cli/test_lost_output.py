"""No run overwrites the output of another, or a log that it was told to append to."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify.batch import learning


def test_a_running_batch_excludes_another_before_its_first_certificate(run, monkeypatch):
    np.savez("first.npz", x=[[[1, 0]]], y=[[1]], family="bp")
    np.savez("second.npz", x=[[[0, 1]]], y=[[0]], family="bp")
    learn, concurrent_runs = learning.learn, []

    def start_second_batch(*arguments, **options):
        command = [sys.executable, "-m", "ctxverify", "learn", "second.npz", "-o", "out"]
        concurrent_runs.append(subprocess.run(command, capture_output=True, text=True))
        return learn(*arguments, **options)

    monkeypatch.setattr(learning, "learn", start_second_batch)
    run("learn first.npz -o out")
    assert concurrent_runs[0].returncode == 2 and "in use by another batch" in concurrent_runs[0].stderr
    assert json.loads(Path("out/episode-00000.json").read_text())["context"]["y"] == [1]


@pytest.mark.parametrize("output", ["/dev/stdout", "run.log"])
def test_output_to_redirected_stdout_is_appended(run, output):
    Path("run.log").write_text("earlier run\n")
    with open("run.log", "a") as log:
        command = [sys.executable, "-m", "ctxverify", "learn", "context.csv", "--family", "bp", "-o", output]
        subprocess.run(command, stdout=log, check=True)
    text = Path("run.log").read_text()
    assert text.startswith("earlier run\n{") and '"claim"' in text and "consistent: the predictor" in text


def test_output_to_a_numbered_descriptor_is_appended(tmp_path):
    (path := tmp_path / "run.log").write_text("earlier\n")
    with path.open("a") as log:
        write_text_atomic(f"/dev/fd/{log.fileno()}", "later\n")
    assert path.read_text() == "earlier\nlater\n"
