import pytest

import ctxverify as cv

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("outputs", [1, 2])
def test_a_linear_layer_differs_only_where_it_is_fragile(dtype, outputs):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(6, outputs).to(getattr(torch, dtype)), torch.randn(2000, 6).to(getattr(torch, dtype))
    model_labels = layer(x).argmax(1) if outputs == 2 else layer(x) >= 0
    audit = cv.certify(cv.HalfspaceContext(x, model_labels, "affine"), layer)
    assert set(audit.errors) <= set(audit.fragile)
    assert (audit.precision, len(audit.fragile) < 400) == (dtype, True)
    assert audit.predictor.bias != 0
    assert cv.check(audit.certificate).valid


def test_argmax_gives_a_tie_to_class_0():
    layer, x = torch.nn.Linear(2, 2, bias=False), torch.zeros(1, 2)
    assert cv.certify(cv.HalfspaceContext(x, layer(x).argmax(1), "bp"), layer).consistent


def test_other_modules_are_refused():
    with pytest.raises(cv.InputError, match=r"layer '1' \(Tanh\).*grade"):
        cv.certify(cv.HalfspaceContext([[1]], [1], "bp"), torch.nn.Sequential(torch.nn.Linear(1, 1), torch.nn.Tanh()))


def test_tensors_of_episodes():
    x = torch.randn(3, 5, 2, requires_grad=True).sign()
    contexts = cv.episodes(x, x[:, :, 0], "bp")
    assert [fit.status for fit in cv.learn_many(contexts)] == ["consistent"] * 3
    assert cv.grade(contexts, 2.5 * x[:, :, :1], threshold=0).totals["wrong"] == 0


def build_task(seed):
    torch.manual_seed(seed)
    x = torch.randn(100, 5)
    y = x[:, :3].sum(1) > 0.2
    return x, y, cv.HalfspaceContext(x, y, "affine")


def predict_labels(layer, x):
    scores = layer(x)
    return scores[:, 0] >= 0 if scores.shape[1] == 1 else scores.argmax(1) == 1


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("output_count", [1, 2])
@pytest.mark.parametrize("kind", ["plain", "pruned", "weight_norm", "parametrized"])
def test_a_float32_layer_is_certified_and_repaired(kind, output_count):
    from torch.nn.utils import parametrizations, prune, weight_norm

    x, y, context = build_task(output_count)
    layer = torch.nn.Linear(5, output_count)
    if kind == "pruned":
        prune.custom_from_mask(layer, "weight", (torch.arange(5) < 4).expand(output_count, 5))
    elif kind != "plain":
        (weight_norm if kind == "weight_norm" else parametrizations.weight_norm)(layer)
    with torch.no_grad():  # like an optimiser step, this leaves a computed .weight stale
        for parameter in layer.parameters():
            parameter.add_(torch.randn_like(parameter))
    rng_state = torch.get_rng_state()
    audit, repaired = cv.certify(context, layer), cv.repair(context, layer).to_model()
    assert layer.training
    assert torch.equal(rng_state, torch.get_rng_state())
    assert audit.errors == (predict_labels(layer, x) != y).nonzero()[:, 0].tolist() != []
    assert torch.equal(predict_labels(repaired, x), y)
    assert (repaired.weight.dtype, cv.certify(context, repaired).fragile) == (torch.float32, [])


def test_a_hook_that_changes_the_labels_is_refused():
    layer = torch.nn.Linear(5, 1)
    layer.register_forward_hook(lambda module, inputs, output: -output)
    with pytest.raises(cv.InputError, match="does not predict what its weights"):
        cv.certify(build_task(0)[2], layer)


def test_autocast_sets_the_precision():
    x, _, _ = build_task(0)
    layer = torch.nn.Linear(5, 1)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        audit = cv.certify(cv.HalfspaceContext(x, predict_labels(layer, x), "affine"), layer)
    assert audit.precision == "bfloat16"
    assert set(audit.errors) <= set(audit.fragile)
