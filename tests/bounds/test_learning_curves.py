"""The confidence band against exact coverage, curves against known risks, and `ctxverify curve`."""

import csv
import json
import math
from fractions import Fraction

import pytest
from click.testing import CliRunner

import ctxverify as cv
from ctxverify.batch import curves
from ctxverify.bounds import confidence_interval
from ctxverify.cli import main

DELTA = Fraction(1, 10)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ctxverify.cli.curve.get_journal_directory", lambda: tmp_path)
    return lambda line: CliRunner().invoke(main, ["curve", *line.split()], catch_exceptions=False)


@pytest.mark.parametrize(("a", "b"), [(0, 1), (0, "1/10"), ("1/10", 1), ("2/5", "1/2")])
def test_each_limit_misses_with_probability_at_most_delta(a, b):
    a, b, size = Fraction(a), Fraction(b), 20
    samples = [[a] * (size - k) + [b] * k for k in range(size + 1)]
    lows, highs = (
        [limit(sample, DELTA) for sample in samples]
        for limit in (confidence_interval.compute_lower_limit, confidence_interval.compute_upper_limit)
    )
    for p in (Fraction(top, 50) for top in range(51)):
        probabilities, truth = (
            [math.comb(size, k) * p**k * (1 - p) ** (size - k) for k in range(size + 1)],
            a + p * (b - a),
        )
        assert sum(probability for probability, low in zip(probabilities, lows, strict=True) if low > truth) <= DELTA
        assert sum(probability for probability, high in zip(probabilities, highs, strict=True) if high < truth) <= DELTA


def test_low_variance_band_is_narrower_than_hoeffdings():
    values = [Fraction(9, 100), Fraction(11, 100)] * 500
    width = confidence_interval.compute_upper_limit(values, DELTA) - confidence_interval.compute_lower_limit(
        values, DELTA
    )
    assert 0 < width < math.sqrt(math.log(10) / 2000) / 5


def test_a_bad_proposal_cannot_raise_the_limit(monkeypatch):
    values = [Fraction(0), Fraction(1, 2)] * 20
    true_limit = confidence_interval.compute_lower_limit(values, DELTA)
    monkeypatch.setattr(confidence_interval, "_propose_limit", lambda *_: confidence_interval._LIMIT_DENOMINATOR)
    assert (
        true_limit * Fraction(8, 10)
        < confidence_interval.compute_lower_limit(values, DELTA)
        <= true_limit * Fraction(1001, 1000)
    )


@pytest.mark.parametrize("queries", [None, 50])
def test_band_contains_known_risk(queries):
    # One bit, so the first example gives σ, rightly with probability 3/4.
    (point,) = cv.learning_curve("bp", 1, [1], eta="1/4", episodes=300, queries=queries).points
    assert point.risk - Fraction(1, 10) < point.low < 2 * Fraction(1, 4) * Fraction(3, 4) < point.high
    assert point.high < point.risk + Fraction(1, 10) and point.paper_bound is None


def test_a_point_is_the_mean_over_its_seeded_episodes():
    episodes = [cv.sample_episode("ld", 6, 9, seed=[5, 9, index]) for index in range(4)]
    risks = [cv.exact_risk(cv.learn(episode.context).predictor, episode.task, 3) for episode in episodes]
    small, large = cv.learning_curve("ld", 6, [5000, 9], episodes=4, seed=5).points
    assert 0 < small.risk == sum(risks) / 4 and small.high == confidence_interval.compute_upper_limit(
        risks, Fraction(1, 80)
    )
    assert large.paper_bound == cv.paper_risk_bound(6, 5000)
    assert large.tightest_bound == cv.error_bound(6, 5000, "1/5001") + Fraction(1, 5001)


def test_with_noise_l1_reaches_eta_and_lin_has_no_predictor():
    l1, lin = cv.learning_curve("local", 3, [400], 2, "0.1", learner=["l1", "lin"], episodes=5).points
    assert (l1.risk, l1.no_predictor) == (Fraction(1, 10), 0)
    assert l1.paper_bound == Fraction(1, 10) + 2 * cv.deviation_bound(8, 400, "1/401") + Fraction(1, 401)
    assert (lin.risk, lin.no_predictor, lin.paper_bound) == (Fraction(1, 2), 5, None)


def test_lin_stays_under_its_leave_one_out_bound():
    (point,) = cv.learning_curve("bp", 5, [20], 2, learner="lin", episodes=60).points
    assert point.high < point.tightest_bound == Fraction(1 + 5 + 10, 21)


@pytest.mark.parametrize(("family", "n", "r"), [("affine", 3, None), ("bp", 100, None), ("local", 30, 5)])
def test_risk_is_sampled_where_exact_risk_is_expensive(family, n, r):
    curve = cv.learning_curve(family, n, [5], r, episodes=1)
    assert curve.queries == 2000 and not curve.failures and 0 < curve.points[0].risk < 1


def test_failed_episodes_widen_the_band_and_are_done_on_resuming(tmp_path, monkeypatch):
    calls, arguments = [], ("ld", 5, [6])

    def learn(context, learner):
        calls.append(context)
        if len(calls) <= 10:
            raise cv.Undecided("too slow")
        return cv.learn(context, learner)

    expected = cv.learning_curve(*arguments, episodes=20)
    monkeypatch.setattr(curves, "learn", learn)
    (point,) = cv.learning_curve(*arguments, episodes=20, resume=tmp_path).points
    assert point.failed == 10 and point.low < expected.points[0].low and point.high > Fraction(1, 2)
    assert cv.learning_curve(*arguments, episodes=20, resume=tmp_path) == expected and len(calls) == 30


def test_two_jobs_give_the_same_curve():
    one, two = (cv.learning_curve("ld", 5, [4, 8], episodes=6, jobs=jobs) for jobs in (1, 2))
    assert one == two


def test_the_command_writes_the_same_numbers_everywhere(run, tmp_path):
    line = "--family bp -n 5 -r 2 -m 2,200 --eta 0.1 --learner l1 --learner lin --episodes 5"
    printed = json.loads(run(f"{line} -o curve.csv --plot curve.svg --json").stdout)["points"]
    rows = list(csv.DictReader((tmp_path / "curve.csv").read_text().splitlines()))
    assert rows == [{name: "" if cell is None else str(cell) for name, cell in point.items()} for point in printed]
    exact = cv.learning_curve("bp", 5, [2, 200], 2, "0.1", learner=["l1", "lin"], episodes=5).points
    for row, point in zip(printed, exact, strict=True):
        assert row["low"] <= point.low <= row["risk"] == float(point.risk) <= point.high <= row["high"]
    svg = (tmp_path / "curve.svg").read_text(encoding="utf-8")
    assert all(label in svg for label in ("l1: mean risk", "l1: the paper's bound", "no predictor", "95% band"))
    assert all(words in run(line).stdout for words in ("vacuous", "coin toss"))


def test_the_command_exits_3_when_episodes_run_out_of_time(run):
    result = run("--family bp -n 4 --episodes 2 --time-limit 0 --plot curve.svg")
    assert result.exit_code == 3 and "0 to 1" in result.stdout and "time limit" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        *("-m 0", "-m 1.5", "-m 10000000000", "--episodes 0", "--episodes 1000000", "--queries 0", "--seed -1"),
        *("--delta 1", "--eta 2", "-r 31", "--learner lin", "--kind tables", "--plot a.gif", "-o no/directory.csv"),
        *("--plot a.png -o a.png", "--family local --learner lp", "--family affine --learner l1", "--jobs 0"),
    ],
)
def test_bad_arguments_exit_2_before_any_work(run, arguments, tmp_path):
    result = run(f"--family bp -n 30 {arguments}")
    assert result.exit_code == 2 and result.stderr.startswith("error: ") and not list(tmp_path.iterdir())


def test_a_noise_rate_with_thousands_of_digits(run):
    result = run("--family bp -n 1 -m 9 --episodes 2 --eta 1e-5000 --json")
    assert json.loads(result.stdout)["points"][0]["risk"] == 0


def test_curve_gives_frame_axes_and_html():
    from matplotlib.figure import Figure

    curve = cv.learning_curve("bp", 3, [2, 50], eta="0.1", episodes=3)
    frame = curve.to_frame()
    assert frame["risk"].tolist() == [float(point.risk) for point in curve.points]
    assert frame["paper_bound"].dtype == float and frame["paper_bound"].isna().all()
    axes = Figure().add_subplot()
    assert curve.plot(axes) is axes and axes.lines[0].get_ydata().tolist() == frame["risk"].tolist()
    assert curve._repr_html_().count("<tr>") == 3
