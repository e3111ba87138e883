"""checker.py as a referee uses it, and `ctxverify check` on the same files."""

import ast
import json
import math
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from certificate_samples import SAVED_DIRECTORY, load_saved
from click.testing import CliRunner

from ctxverify import checker
from ctxverify.cli import main

VALID_CONTENT = (SAVED_DIRECTORY / "solution.json").read_bytes()
LONG = b'{"format":"ctxverify/1","claim":"solution","context":{"n":1,"A":[[%s]],"b":[-%s]},"x":[-1]}'
LOCAL = (
    b'{"format":"ctxverify/1","claim":"consistent","context":{"family":"local","n_bits":13,"y":[0],'
    b'"supports":[[0,1,2,3,4,5,6,7,8,9,10,11,12]],"tables":[%s]},'
    b'"predictor":{"family":"local","weights":[],"threshold":1,"strict":false}}'
)
SEVENS = b"7" * 5000

FILES = {
    "valid": (VALID_CONTENT, 0),
    "byte-order mark": (b"\xef\xbb\xbf" + VALID_CONTENT, 0),
    "false": (VALID_CONTENT.replace(b"1/3", b"1/4"), 1),
    "a decimal": (VALID_CONTENT.replace(b'"b":[1,', b'"b":[1.0,'), 1),
    "not a number": (VALID_CONTENT.replace(b'"1/3"', b"NaN"), 1),
    "a later format": (VALID_CONTENT.replace(b"ctxverify/1", b"ctxverify/3"), 1),
    "an escape code": (VALID_CONTENT.replace(b"solution", b"\\u001b[2J"), 1),
    "a list": (b"[]", 1),
    "empty": (b"", 2),
    "truncated": (VALID_CONTENT[:-9], 2),
    "a repeated key": (VALID_CONTENT.replace(b'"x":', b'"x":[9,9],"x":'), 2),
    "not UTF-8": (VALID_CONTENT.decode().encode("utf-16"), 2),
    "deeply nested": (b"[" * 200_000, 2),
}


@pytest.mark.parametrize(("content", "status"), FILES.values(), ids=FILES)
def test_the_script_and_the_command_give_the_same_status(content, status, tmp_path, capsys):
    (path := tmp_path / "fit.json").write_bytes(content)
    assert checker.main([str(path)]) == status
    out, err = capsys.readouterr()
    assert (out + err).startswith(["valid: ", "invalid: ", "cannot check: "][status]) and "\x1b" not in out + err
    assert bool(err) == (status == 2) != bool(out)
    result = CliRunner().invoke(main, ["check", str(path), "--json"], catch_exceptions=False)
    assert result.exit_code == status
    assert json.loads(result.stdout).get("valid") == [True, False, None][status]


def test_script_requires_one_readable_file(tmp_path, capsys):
    valid_path = str(SAVED_DIRECTORY / "solution.json")
    for arguments in ([], [valid_path, valid_path], [str(tmp_path)], [str(tmp_path / "missing.json")]):
        assert checker.main(arguments) == 2
    assert capsys.readouterr().err.count("expected one file") == 2


def test_running_out_of_memory_is_no_verdict(monkeypatch, capsys):
    def raise_memory_error(certificate):
        raise MemoryError

    monkeypatch.setattr(checker, "check", raise_memory_error)
    assert checker.main([str(SAVED_DIRECTORY / "solution.json")]) == 2
    assert capsys.readouterr() == ("", "cannot check: out of memory\n")


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (json.dumps(load_saved("l1-optimal")).encode(), 0),
        (LONG % (SEVENS, SEVENS), 0),
        (LONG % (SEVENS, SEVENS[1:] + b"8"), 1),
        (LOCAL % (b"1" + b"0" * 8191), 1),
    ],
    ids=["l1", "long bare integers", "long bare integers that differ", "a table as a long integer"],
)
def test_script_runs_alone_in_empty_directory(content, status, tmp_path):
    shutil.copy(checker.__file__, tmp_path / "checker.py")
    (tmp_path / "fit.json").write_bytes(content)
    # -S leaves out site-packages, and -O would remove any assert.
    command = [sys.executable, "-I", "-S", "-O", "checker.py", "fit.json"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stderr) == (status, "")
    result = CliRunner().invoke(main, ["check", str(tmp_path / "fit.json")])
    assert (result.exit_code, result.stdout) == (status, run.stdout.replace("\n", ".\n"))


def test_verdicts_are_the_same_without_math_sumprod(monkeypatch):
    """Python 3.11 lacks it."""
    monkeypatch.delattr(math, "sumprod")
    check_without_sumprod = runpy.run_path(checker.__file__)["check"]
    for path in SAVED_DIRECTORY.iterdir():
        assert check_without_sumprod(load_saved(path.stem)) == checker.check(load_saved(path.stem))


def test_source_has_no_assert_and_one_accepting_exit():
    source = Path(checker.__file__).read_text()
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 11))))
    assert not any(isinstance(node, ast.Assert) for node in nodes)
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "Verdict"]
    assert sorted(ast.unparse(call.args[0]) for call in calls) == ["False", "True"]


def test_the_command_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "ctxverify", "check", str(SAVED_DIRECTORY / "forced.json")]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "click" in imported
    assert not imported & {"numpy", "scipy", "sympy", "flint", "highspy", "rich"}
