"""What each command prints, saves and exits with."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from ctxverify.cli import COMMANDS


def write_file(name, text):
    Path(name).write_text(text)


def test_demo(run):
    result = run("demo --seed 1 -o demo.json --json")
    assert (result["status"], result["valid"], result["seed"]) == ("consistent", True, 1)
    assert all(Fraction(score) < 0 for score in result["float"]["scores"].values())
    assert "150 examples" in run("check demo.json").stdout
    assert "valid: the predictor classifies all 150" in run("demo").stdout


@pytest.mark.parametrize("family", ["bp", "ld"])
def test_sample_labels_by_the_task_that_it_prints(run, family):
    task = run(f"sample --family {family} -n 6 -m 40 -r 3 --seed 4 -o a.csv --json")["task"]
    rows = np.loadtxt("a.csv", delimiter=",", skiprows=1)
    x, y = rows[:, :-1], rows[:, -1]
    assert x.shape == (40, 6) and (np.abs(x).sum(axis=1) == 3).all()
    assert (y == (x @ task >= 0 if family == "bp" else (x * task == 1).any(axis=1))).all()


def test_a_printed_seed_gives_the_same_file(run):
    seed = run("sample --family affine -n 3 -m 5 -o a.json --json")["seed"]
    assert f"seed {seed}" in run(f"sample --family affine -n 3 -m 5 -o b.json --seed {seed}").stdout
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()


def test_learn(run):
    result = run("learn context.csv --family bp -o fit.json --json")
    a, b, c = map(Fraction, result["predictor"]["weights"])
    assert -a < 0 and b < 0 and a - b + c >= 0 and a + b >= 0
    assert (result["status"], result["errors"], result["certificate"]) == ("consistent", [], "fit.json")
    assert run("check fit.json --context context.csv --json")["valid"]
    printed = run("learn context.csv --family BP")
    assert printed.stdout.startswith("consistent: the predictor gets all 4 examples right")


def test_learn_prints_infeasible_subset(run):
    assert run("learn clash.csv --family bp -o fit.json --json", 1)["core"] == [0, 4]
    assert "contradict each other (counting from 0): 0, 4" in run("learn clash.csv --family bp", 1).stdout
    run("check fit.json --context clash.csv")


def test_unrealizable_context_suggests_l1(run):
    assert "--learner l1" in run("learn clash.csv --family bp --learner lin", 1).stdout
    result = run("learn clash.csv --family bp --learner l1 -o fit.json --json")
    assert (result["status"], result["loss"], len(result["errors"])) == ("optimal", 1, 1)
    assert "no w misses fewer than 1" in run("learn clash.csv --family bp --learner l1").stdout
    run("check fit.json")
    assert run("certify clash.csv fit.json --family bp --json", 1)["errors"] == result["errors"]


def test_learn_proper_prints_task(run):
    assert "--learner proper" in run("learn context.csv --family bp").stdout
    assert "task: [1, -1, " in run("learn context.csv --family bp --learner proper -o fit.json").stdout
    assert run("learn context.csv --family bp --learner proper --json")["task"] in ([1, -1, 1], [1, -1, -1])
    run("check fit.json --context context.csv")


def test_count_prints_number_of_fitting_tasks(run):
    assert run("count context.csv --family bp -o count.json --json")["count"] == 2
    run("check count.json --context context.csv")
    assert "0 tasks fit the 5 examples" in run("count clash.csv --family bp", 1).stdout
    assert "infinitely many" in run("count context.csv --family affine", 2).stderr


def test_certify_prints_class_names(run):
    write_file("mail.csv", "links,kind\n0,ham\n1,ham\n3,spam\n")
    write_file("w.json", '{"weights": [1], "bias": -1}')
    printed = run("certify mail.csv w.json --family affine --positive spam", 1).stdout
    assert "1 ham 0" in " ".join(printed.split()) and "so labelled spam: 1" in printed


def test_certify(run):
    write_file("w.txt", "1/3 -1/2 0")
    result = run("certify context.csv w.txt --family bp -o audit.json --json", 1)
    assert (result["consistent"], result["errors"], result["scores"]) == (False, [3], {"3": "-1/6"})
    assert "misses 1 of 4" in (printed := run("certify context.csv w.txt --family bp", 1).stdout) and "-1/6" in printed
    run("check audit.json")
    np.save("w.npy", [1.0, -1.0, 1.0])
    result = run("certify context.csv w.npy --family bp --json")
    assert (result["consistent"], result["ties"], result["precision"]) == (True, [3], "float64")


def test_certify_refuses_ambiguous_decimals(run):
    write_file("tie.csv", "-1,-1,1,1")
    write_file("w.txt", "0.1 0.2 0.3")
    assert "--numbers" in run("certify tie.csv w.txt --family bp", 2).stderr
    run("certify tie.csv w.txt --family bp --numbers decimal", 0)
    run("certify tie.csv w.txt --family bp --numbers float64", 1)
    run("predict tie.csv w.txt --family bp", 2)
    assert run("predict tie.csv w.txt --family bp --numbers float64").stdout == "0\n"


def test_long_numbers_are_printed(run):
    write_file("w.txt", f"1 -1{'0' * 5000} 0")
    assert run("certify context.csv w.txt --family bp -o a.json --json", 1)["scores"] == {"3": "-" + "9" * 5000}
    assert "e+5000" in run("certify context.csv w.txt --family bp", 1).stdout
    run("check a.json")


def test_repair(run):
    write_file("w.txt", "1 -2 0")
    result = run("repair context.csv w.txt --family bp -o fit.json --json")
    assert (result["distance"], result["predictor"]["weights"][:2]) == ("1/2", ["3/2", "-3/2"])
    run("certify context.csv fit.json --family bp")
    assert "no change" in run("repair context.csv fit.json --family bp").stdout
    assert "0, 4" in run("repair clash.csv w.txt --family bp", 1).stdout


def test_printed_json_serves_as_a_predictor(run):
    write_file("printed.json", json.dumps(run("learn context.csv --family bp --json")))
    assert run("predict context.csv printed.json").stdout == "0\n0\n1\n1\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", "1,0,-1\n0,1,0\n"),
        ("x.csv", "1,0,-1,0\n0,1,0,1\n"),
        ("x.csv", "label,a,b,c\n?,1,0,-1\n?,0,1,0\n"),
        ("x.json", "[[1, 0, -1], [0, 1, 0]]"),
        ("x.json", '{"x": [{"0": 1, "2": -1}, {"1": 1}]}'),
    ],
)
def test_predict(run, name, text):
    write_file(name, text)
    write_file("w.txt", "2 -1/2 1")
    result = run(f"predict {name} w.txt --family bp --json")
    assert (result["predictions"], result["scores"]) == ([1, 0], [1, "-1/2"])


def test_predict_takes_the_family_and_width_from_the_inputs(run):
    np.savez("x.npz", x=[[1, 2], [3, 0.5]], family="affine")
    np.save("w.npy", [1, 0, -2])
    assert run("predict x.npz w.npy --json")["scores"] == [-1, 1]


def test_a_local_predictor_predicts_for_a_table(run):
    run("learn context.csv --family bp --learner lin -o fit.json")
    write_file("x.csv", "1,1,0\n1,-1,1\n")  # its last column could pass for labels
    assert run("predict x.csv fit.json --family bp").stdout == "1\n1\n"
    assert run("predict context.csv fit.json --family bp").stdout == "0\n0\n1\n1\n"


@pytest.mark.parametrize(
    ("text", "family", "message"),
    [
        ("a,b,label\n1,0,1\n", "bp", "2 columns besides the label"),
        ("1,0\n", "bp", "2 columns, but an input has 3"),
        ("1,0,1,2\n", "affine", "no label"),
        ("0,1,2\n4,5,6\n", "affine", "an input or a header"),
    ],
)
def test_predict_refuses_mismatched_inputs(run, text, family, message):
    write_file("x.csv", text)
    write_file("w.json", '{"weights": [1, 1, 1], "bias": 0}')
    assert message in run(f"predict x.csv w.json --family {family}", 2).stderr


@pytest.mark.parametrize(
    ("context", "query", "status", "label"),
    [
        ("context.csv", "1,0,0", "forced", 1),
        ("context.csv", "-1\n1\n0\n", "forced", 0),
        ("context.csv", "0,0,1", "open", None),
        ("clash.csv", "0,0,1", "contradictory", None),
    ],
)
def test_forced(run, context, query, status, label):
    write_file("query.csv", query)
    line, exit_status = f"forced {context} query.csv --family bp -o f.json", int(label is None)
    result = run(f"{line} --json", exit_status)
    assert (result["status"], result["label"]) == (status, label)
    assert run(line, exit_status).stdout.startswith(status)
    run("check f.json")


def test_forced_in_a_local_context(run):
    write_file("local.json", '{"n_bits": 2, "supports": [[0], []], "tables": ["01", "1"], "y": [1, 1]}')
    write_file("query.json", '{"support": [0], "table": "10"}')
    assert run("forced local.json query.json --json")["label"] == 0


def test_a_query_is_one_input_matched_by_name(run):
    assert "one input, not 4" in run("forced context.csv context.csv --family bp", 2).stderr
    write_file("query.csv", "b,a,c\n1,0,0")
    assert run("forced context.csv query.csv --family bp --json")["label"] == 0
    write_file("query.csv", "b,a,d\n1,0,0")
    assert "column names differ" in run("forced context.csv query.csv --family bp", 2).stderr


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "steps"])
def test_every_command_has_help_and_json(run, command):
    assert "--json" in run(f"{command} -h").stdout
    assert run(f"{command} --json --no-such-option", 2)["status"] == "error"


def test_certify_and_predict_take_multiclass_network(run):
    write_file("pets.csv", "a,b,label\n2,0,cat\n0,2,dog\n1,1,dog\n0,3,cat\n")
    output = {"type": "argmax", "ties": "first", "classes": ["cat", "dog"]}
    write_file("net.json", json.dumps({"family": "network", "n": 2, "layers": [{"type": "relu"}], "output": output}))
    printed = " ".join(run("certify pets.csv net.json --family multiclass -o audit.json", 1).stdout.split())
    assert "2 dog cat 0 3 cat dog -3" in printed and "the tie rule decides: 2" in printed
    assert run("certify pets.csv net.json --family multiclass --json", 1)["scores"] == {"2": [1, 1], "3": [0, 3]}
    assert run("predict pets.csv audit.json").stdout.split() == ["cat", "dog", "cat", "dog"]


def test_task_certificate_serves_as_predictor(run):
    run("learn context.csv --family bp --learner proper -o fit.json")
    assert run("predict context.csv fit.json").stdout == "0\n0\n1\n1\n"


@pytest.mark.parametrize(
    ("family", "labels", "formula"),
    [
        ("conjunction", "0010", "a and not b"),
        ("disjunction", "1101", "not a or b"),
        ("conjunction", "1111", "always 1"),
        ("disjunction", "0000", "always 0"),
    ],
)
def test_learn_prints_literals_as_a_formula(run, family, labels, formula):
    Path("table.csv").write_text("a,b,label\n0,0,{}\n0,1,{}\n1,0,{}\n1,1,{}\n".format(*labels))
    assert f"formula: {formula}" in run(f"learn table.csv --family {family}").stdout.splitlines()


@pytest.mark.parametrize(("family", "has_l1"), [("ld", True), ("conjunction", False), ("affine", False)])
def test_curve_suggests_l1_only_where_it_applies(run, family, has_l1):
    output = run(f"curve --family {family} -n 3 -m 60 --eta 0.4 --episodes 2 --queries 10").stdout
    assert "coin toss" in output
    assert ("--learner l1" in output) == has_l1


def test_learner_lp_does_not_import_the_sat_solver():
    program = "import sys, ctxverify.learners.lp; sys.exit('pysat' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
