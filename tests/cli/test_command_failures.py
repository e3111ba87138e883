"""After any failure, a command exits promptly with the right exit status, no traceback and no damaged file."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

LEARN = "learn context.csv --family bp"


def start_process(line, setup_code="", **options):
    """Start the command in a process that first runs `setup_code`."""
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{setup_code}\n"
    code += "from ctxverify.cli import main; main()"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code, *line.split()], text=True, **streams | options)


def wait_for_exit(process):
    try:
        out, err = process.communicate(timeout=100)
    finally:
        process.kill()
    assert "Traceback" not in err and "Exception" not in err
    return process.returncode, out, err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn missing.csv --family bp", "missing.csv: No such file"),
        ("learn . --family bp", "Is a directory"),
        ("learn context.csv", "--family"),
        ("learn context.csv --family local", "JSON"),
        ("learn context.csv --family affine --learner l1", "hidden bits"),
        (f"{LEARN} -o nowhere/fit.json", "directory nowhere does not exist"),
        (f"{LEARN} -o nowhere/", "directory nowhere does not exist"),
        (f"{LEARN} -o .", "is a directory"),
        (f"{LEARN} -o ''", "empty"),
        (f"{LEARN} -o ./context.csv", "also an input"),
        (f"{LEARN} -o {'long' * 100}", "too long"),
        (f"{LEARN} --time-limit nan", "time limit"),
        ("certify context.csv clash.csv --family bp -o clash.csv", "also an input"),
        ("certify context.csv . --family bp", "Is a directory"),
        ("repair context.csv missing.npy --family bp", "missing.npy: No such file"),
        ("predict . clash.csv --family bp", "Is a directory"),
        ("forced context.csv clash.csv --family bp -o clash.csv", "also an input"),
        ("grade context.csv --family bp", "predictions"),
        ("grade context.csv clash.csv --family bp --plot a.bmp", ".png"),
        ("grade context.csv clash.csv --family bp --threshold half", "threshold"),
        ("sample --family bp -n 3 -m 5 -o a.xyz", "must end in"),
        ("sample --family bp -n 3 -m 5 -r 4 -o a.csv", "r must be"),
        ("sample --family local -n 80 -m 5 -r 60 -o a.json", "limit"),
        ("demo -o nowhere/a.json", "does not exist"),
    ],
)
def test_bad_input_exits_2_and_changes_no_file(run, line, message):
    files = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line, 2)
    assert result.stdout == "" and message in result.stderr
    assert message in run(f"{line} --json", 2)["message"]
    assert {path: path.read_bytes() for path in Path().iterdir()} == files


@pytest.mark.parametrize("line", ["learn", "certify", "repair", "forced", "predict"])
def test_timeout_is_undecided(run, line):
    Path("w.txt").write_text("1 0 0")
    line += " context.csv" + " w.txt" * (line != "learn") + " -o a.json" * (line != "predict")
    assert run(f"{line} --family bp --time-limit 0 --json", 3)["status"] == "undecided"
    assert not Path("a.json").exists()


def test_internal_error_exits_3(run, monkeypatch):
    monkeypatch.setattr("ctxverify.learners.learning.learn", lambda *_, **options: 1 / 0)
    assert "a fault in ctxverify (ZeroDivisionError" in run(LEARN, 3).stderr


def test_progress_goes_to_standard_error(run, monkeypatch):
    monkeypatch.setattr("ctxverify.cli.options._LOG_INTERVAL_SECONDS", 0)
    result = run(LEARN)
    assert "reading" in result.stderr and "reading" not in result.stdout


def test_control_characters_are_escaped(run):
    title = "\x1b[2Jtitle\x07[red]"
    Path("odd.csv").write_text(f"{title}a,y\n{title}1,1\n")
    cases = {"learn odd.csv --family bp": 2, f"learn '{title}'": 2, f"{LEARN} '{title}'": 2, f"{LEARN} -o '{title}'": 0}
    for line, status in cases.items():
        output = run(line, status).output
        assert r"\x1b[2Jtitle\x07[red]" in output and "\x1b" not in output


@pytest.mark.parametrize("line", ["--help", "check fit.json"])
def test_help_and_check_import_no_numerical_library(run, line):
    run(f"{LEARN} -o fit.json")
    status, _, loaded = wait_for_exit(
        start_process(line, "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))")
    )
    assert status == 0 and "click" in loaded.split()
    assert not {"numpy", "scipy", "sympy", "flint", "rich"} & set(loaded.split())


def test_closed_pipe_exits_141(run):
    os.close((pipe := os.pipe())[0])
    with open(pipe[1], "w") as closed:
        assert wait_for_exit(start_process(LEARN, stdout=closed)) == (141, None, "")


def test_standard_error_may_be_closed(run):
    assert wait_for_exit(start_process(LEARN, "import sys; sys.stderr = None"))[0] == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_disk_on_stdout_exits_2(run):
    with open("/dev/full", "w") as full:
        status, _, err = wait_for_exit(start_process(f"{LEARN} --json", stdout=full))
    assert status == 2 and "No space left" in err


def test_failed_write_keeps_old_certificate(run):
    Path("fit.json").write_text("old")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))"
    status, out, err = wait_for_exit(
        start_process(f"{LEARN} -o fit.json", limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    )
    assert (status, out, Path("fit.json").read_text()) == (2, "", "old") and "fit.json: File too large" in err
    assert sorted(os.listdir()) == ["clash.csv", "context.csv", "fit.json"]


def test_output_is_escaped_on_latin_1_terminal(run):
    process = start_process("learn clash.csv --family bp", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert wait_for_exit(process)[1].startswith(r"unrealizable: no bp task \u03c3")


def build_solver_patch(statement):
    return f"""
import hashlib, sys, time, ctxverify.learners.learning as learning
def learn(*_, **options):
    print("solving", file=sys.stderr, flush=True)
    {statement}
learning.learn = learn
"""


UNINTERRUPTIBLE_CALL = "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"  # runs for minutes, like a stage of HiGHS


@pytest.mark.parametrize("work", ["time.sleep(1000)", UNINTERRUPTIBLE_CALL])
def test_sigint_exits_130(run, work):
    process = start_process(f"{LEARN} -o fit.json --json", build_solver_patch(work))
    assert process.stderr.readline() == "solving\n"
    process.send_signal(signal.SIGINT)
    status, out, _ = wait_for_exit(process)
    assert (status, json.loads(out)["status"], Path("fit.json").exists()) == (130, "interrupted", False)


def test_the_time_limit_holds_in_compiled_code(run):
    status, out, _ = wait_for_exit(
        start_process(f"{LEARN} --time-limit 0.3 --json", build_solver_patch(UNINTERRUPTIBLE_CALL))
    )
    assert (status, json.loads(out)["status"]) == (3, "undecided")
