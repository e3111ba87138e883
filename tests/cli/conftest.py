import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from ctxverify.cli import main

# Only σ = (1, -1, 1) and σ = (1, -1, -1) fit these. The last example of clash.csv repeats the first, relabelled.
CONTEXT = "a,b,c,label\n-1,0,0,0\n0,1,0,0\n1,-1,1,1\n1,1,0,1\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in a directory with context.csv and clash.csv, and require its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("context.csv").write_text(CONTEXT)
    Path("clash.csv").write_text(CONTEXT + "-1,0,0,1\n")

    def run_command(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result

    return run_command
