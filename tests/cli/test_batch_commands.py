"""learn, certify and grade on a batch file."""

import os
from pathlib import Path

import numpy as np
import pytest

from ctxverify.batch import learning

REALIZABLE, UNREALIZABLE, INVALID = (
    ([[1, 0], [-1, 0], [1, 0]], [0, 1, 0]),
    ([[1, 0]] * 3, [0, 1, 0]),
    ([[1, 7]] * 3, [0, 0, 0]),
)


def save_batch(*episodes, name="batch.npz", **arrays):
    np.savez(name, x=[x for x, _ in episodes], y=[y for _, y in episodes], family="bp", **arrays)


def list_statuses(result):
    return [episode["status"] for episode in result["episodes"]]


def test_invalid_episode_does_not_affect_others(run):
    save_batch(REALIZABLE, INVALID, UNREALIZABLE)
    result = run("learn batch.npz -o out --json", 2)
    assert list_statuses(result) == ["consistent", "error", "unrealizable"]
    assert [episode.get("certificate") for episode in result["episodes"]] == [
        "out/episode-00000.json",
        None,
        "out/episode-00002.json",
    ]
    assert "no bp task" in run("check out/episode-00002.json").stdout
    result = run("learn batch.npz", 2)
    assert "consistent: 1 of 3" in result.stdout and "episode 1: x, row 0, column 1" in result.stderr


def test_exit_statuses(run):
    save_batch(REALIZABLE, UNREALIZABLE)
    assert run("learn batch.npz --json", 1)["counts"] == {"consistent": 1, "unrealizable": 1}
    assert run("learn batch.npz --learner l1 --json", 0)["counts"] == {"optimal": 2}
    assert run("learn batch.npz --time-limit 0 --json", 3)["counts"] == {"undecided": 2}
    run("learn batch.npz --jobs 0", 2)
    run("learn batch.npz -o context.csv", 2)
    assert os.listdir("cache/ctxverify") == []


def test_certify_takes_a_row_or_a_certificate_for_each_episode(run):
    save_batch(REALIZABLE, REALIZABLE)
    Path("w.csv").write_text("-0.1,0\n0.1,0\n")
    assert [episode["errors"] for episode in run("certify batch.npz w.csv --json", 1)["episodes"]] == [[], [0, 1, 2]]
    run("learn batch.npz -o out")
    assert run("certify batch.npz out --json")["counts"] == {"consistent": 2}
    assert "2 episodes" in run("certify batch.npz context.csv", 2).stderr


def test_a_directory_holds_one_batch(run):
    save_batch(REALIZABLE, REALIZABLE)
    run("learn batch.npz -o out")
    saved = {path: path.read_bytes() for path in Path("out").iterdir()}
    run("learn batch.npz -o out")
    assert "another batch" in run("learn batch.npz -o out --learner l1", 2).stderr
    save_batch(UNREALIZABLE)
    assert "another batch" in run("learn batch.npz -o out", 2).stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == saved


def test_stored_batch_hashes_stay_valid(run):
    """These hashes are from output directories of the first release."""
    save_batch(REALIZABLE, UNREALIZABLE)
    np.save("weights.npy", [[-1.0, 0.5], [1.0, 0.5]])
    stored_hashes = {
        "learn batch.npz": "a85f4a7d76de44ba9c28c841a3f6e6a5f52f860d004d16b0a4830e4107dc398d",
        "certify batch.npz weights.npy": "2401ffecb60fd88f2095469bee67dcf810da6380181597f93df2d0f39822580b",
    }
    for command, stored_hash in stored_hashes.items():
        directory = Path(command.split()[0])
        directory.mkdir()
        (directory / ".batch").write_text(stored_hash)
        (directory / "episode-00000.json").touch()
        run(f"{command} -o {directory}", 1)
    assert "another batch" in run("learn batch.npz -o learn --dtype float32", 2).stderr


@pytest.fixture
def calls(monkeypatch):
    """The contexts that are learned. Ctrl-C comes at the third."""
    learn, calls = learning.learn, []

    def learn_until_interrupt(context, learner, **options):
        calls.append(context)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return learn(context, learner, **options)

    monkeypatch.setattr(learning, "learn", learn_until_interrupt)
    return calls


@pytest.mark.parametrize("output", ["", "-o out"])
def test_interrupted_run_resumes(run, calls, output):
    save_batch(REALIZABLE, UNREALIZABLE, REALIZABLE, UNREALIZABLE)
    run(f"learn batch.npz {output}", 130)
    resumed = run(f"learn batch.npz {output} --json", 1)
    assert len(calls) == 3 + 2
    assert resumed == run(f"learn batch.npz {output} --json", 1)


def test_deleted_certificate_is_recomputed(run, calls):
    save_batch(REALIZABLE, REALIZABLE, REALIZABLE)
    run("learn batch.npz -o out", 130)
    os.remove("out/episode-00000.json")
    assert "finished 1 of 3" in run("learn batch.npz -o out").stderr
    run("check out/episode-00000.json")


def test_changed_input_or_options_ignore_journal(run, calls):
    save_batch(REALIZABLE, REALIZABLE, REALIZABLE)
    run("learn batch.npz", 130)
    assert list_statuses(run("learn batch.npz --learner l1 --json")) == ["optimal"] * 3
    save_batch(UNREALIZABLE, REALIZABLE, REALIZABLE)
    assert list_statuses(run("learn batch.npz --json", 1)) == ["unrealizable", "consistent", "consistent"]


def test_a_batch_runs_with_no_cache_directory(run, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: Path("context.csv", name))
    save_batch(REALIZABLE)
    assert "consistent: 1 of 1" in run("learn batch.npz").stdout


def test_grade(run):
    save_batch(REALIZABLE, UNREALIZABLE, predictions=[[1, 1, -1], [1, 1, 1]])
    result = run("grade batch.npz --plot grades.png --json", 1)
    assert result["outcomes"] == [["open", "right", "right"], ["contradictory"] * 3]
    assert result["counts"]["right"] == [0, 1, 1] and result["totals"]["wrong"] == 0
    assert Path("grades.png").read_bytes().startswith(b"\x89PNG")
    lines = run("grade batch.npz", 1).stdout.splitlines()
    assert lines[0].startswith("contradictory: In 1 of 2 episodes") and "provably wrong: 0 of 6 predictions." in lines
    assert lines[5].split() == ["1", "1", "0", "0", "1", "0", "1.0000", "1.0000", "0.0000"]


def test_grade_takes_scores_with_a_threshold(run):
    save_batch(REALIZABLE)
    Path("scores.csv").write_text("0.9,0.3,0.1\n")
    assert "--threshold" in run("grade batch.npz scores.csv", 2).stderr
    assert run("grade batch.npz scores.csv --threshold 0.3 --json")["outcomes"] == [["open", "right", "right"]]


def test_grade_takes_one_context_and_a_column(run):
    Path("result.txt").write_text("1\n1\n0\n1\n")
    assert run("grade context.csv result.txt --family bp --json", 1)["outcomes"] == [["open", "open", "wrong", "right"]]


def test_grade_takes_several_models(run):
    save_batch(REALIZABLE)
    np.save("good.npy", [[0, 1, 0]])
    np.save("bad.npy", [[0, 0, 0]])
    np.savez("both.npz", good=[[0, 1, 0]], bad=[[0, 0, 0]])
    for arguments in ("good.npy bad.npy", "--model good=good.npy --model bad=bad.npy", "both.npz"):
        models = run(f"grade batch.npz {arguments} --json", 1)["models"]
        assert {name.removesuffix(".npy"): model["totals"]["wrong"] for name, model in models.items()} == {
            "good": 0,
            "bad": 1,
        }
    assert "learner proper" in run("grade batch.npz both.npz --learner proper -o grades.csv", 1).stdout
    assert len(Path("grades.csv").read_text().splitlines()) == 1 + 3 * 3
    assert "NAME=FILE" in run("grade batch.npz --model good.npy", 2).stderr
    assert "two models" in run("grade batch.npz good.npy good.npy", 2).stderr
    assert "named predictions" in run("grade batch.npz", 2).stderr


def test_grade_with_noise_says_that_nothing_is_forced(run):
    save_batch(UNREALIZABLE, predictions=[[0, 0, 0]])
    assert "no label is forced" in run("grade batch.npz --eta 0.1").stdout
    assert run("grade batch.npz --eta 0.1 --json")["exact_bayes_gap"] == [0, 0, 0]
