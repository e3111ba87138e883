"""Batches in real processes, some of which crash. Functions are closures, so that workers need not import this."""

import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import ctxverify as cv
from ctxverify.batch.journal import Journal
from ctxverify.batch.runner import ExecutionOptions, run_batch
from ctxverify.batch.workers import Indexed, _retry_on_worker_crash
from ctxverify.cli import main

CONTEXTS = [cv.sample_episode("bp", 5, 20, eta=0.05, seed=seed).context for seed in range(12)]


def list_certificates(fits):
    return [fit.certificate.to_json() for fit in fits]


def build_crashing_square(marker, crash_input):
    """Return a square function that kills its own process the first time that it gets `crash_input`."""

    def square(number):
        if number == crash_input and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number * number

    return square


def test_two_jobs_match_one_job():
    assert list_certificates(cv.learn_many(CONTEXTS, jobs=2)) == list_certificates(map(cv.learn, CONTEXTS))
    with cv.time_limit(0):
        assert {fit.status for fit in cv.learn_many(CONTEXTS, jobs=2)} == {"undecided"}


def test_joblib_retries_after_worker_crash(tmp_path):
    results = run_batch(build_crashing_square(tmp_path / "crashed", 5), range(20), ExecutionOptions(jobs=2))
    assert results == [number**2 for number in range(20)] and (tmp_path / "crashed").exists()


def test_crashing_episode_is_isolated():
    def run_until_crash(tasks):
        for start in range(0, len(tasks), 8):  # a crash also loses the episodes around it
            if {17, 18, 99} & {index for index, _ in tasks[start : start + 8]}:
                return
            yield from tasks[start : start + 8]

    results = list(_retry_on_worker_crash(run_until_crash, [Indexed(index, index) for index in range(100)]))
    assert sorted(index for index, _ in results) == list(range(100))
    assert {index: result.status for index, result in results if result != index} == dict.fromkeys(
        [17, 18, 99], "undecided"
    )


KILLED_RUN = """
import os, signal, sys, time
from ctxverify.batch.journal import Journal
from ctxverify.batch.runner import ExecutionOptions, run_batch

def crash_at_fourth_result(index, result, seen=[]):
    if len(seen) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    seen.append(index)
    return result

work = lambda number: "first run" if number < 4 else time.sleep(1000)
run_batch(work, range(5), ExecutionOptions(jobs=2), Journal(sys.argv[1], "run"), on_result=crash_at_fourth_result)
"""


def test_killed_run_keeps_journal_and_stops_workers(tmp_path):
    # The pipes close, and so this returns, only when the workers are gone too.
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, tmp_path], capture_output=True, timeout=100)
    assert killed.returncode == -signal.SIGKILL
    results = run_batch(lambda _: "second run", range(5), ExecutionOptions(), Journal(tmp_path, "run"))
    assert sorted(results) == ["first run"] * 3 + ["second run"] * 2


@pytest.fixture(scope="module")
def cluster():
    import dask
    from distributed import LocalCluster

    options = {"dashboard_address": "127.0.0.1:0", "silence_logs": 100, "memory_limit": None}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),  # a crashed worker is awaited this long
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **options) as cluster,
    ):
        yield cluster


def test_dask_retries_after_worker_crash(cluster, tmp_path):
    execution = ExecutionOptions(scheduler=cluster.scheduler_address)
    results = run_batch(build_crashing_square(tmp_path / "crashed", 30), range(60), execution)
    assert results == [number**2 for number in range(60)] and (tmp_path / "crashed").exists()


def test_learn_command_runs_on_dask(cluster, tmp_path):
    cv.write_context(CONTEXTS, tmp_path / "batch.npz")
    line = ["learn", str(tmp_path / "batch.npz"), "-o", str(tmp_path), "--scheduler", cluster.scheduler_address]
    expected = [cv.learn(context) for context in CONTEXTS]
    assert CliRunner().invoke(main, line).exit_code == any(fit.status == "unrealizable" for fit in expected)
    saved = [path.read_text() for path in sorted(tmp_path.glob("episode-*.json"))]
    assert saved == [fit.certificate.to_text() for fit in expected]


def test_invalid_scheduler_address_is_refused():
    with pytest.raises(cv.InputError, match="no Dask scheduler"):
        cv.learn_many(CONTEXTS, scheduler="nonsense://")
