"""PyTorch `Sequential`s and `state_dict`s, against their own forward passes."""

import numpy as np
import pytest

import ctxverify as cv
from ctxverify.predictors.enclosures import enclose_scores

torch = pytest.importorskip("torch")
nn = torch.nn


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


def predict_classes(model, x):
    outputs = model(x).reshape(len(x), -1)
    threshold = 0.5 if any(isinstance(module, nn.Sigmoid) for module in model.modules()) else 0
    return outputs.argmax(1) if outputs.shape[1] > 1 else (outputs[:, 0] >= threshold).long()


def test_nested_sequential_on_images():
    from torch.nn.utils import prune

    shared = nn.Sequential(nn.Linear(6, 6), nn.LeakyReLU(0.2, inplace=True))
    model = nn.Sequential(
        nn.Flatten(), nn.ReLU(inplace=True), nn.Linear(12, 6), shared, nn.Dropout(), shared, nn.Identity()
    )
    model.append(nn.Linear(6, 3, bias=False)).append(nn.Softmax(dim=1)).double().eval()
    prune.l1_unstructured(model[2], "weight", 0.5)
    with torch.no_grad():  # like an optimiser step, this leaves the pruned .weight stale
        model[2].weight_orig.mul_(20)
    model[3].register_forward_hook(lambda module, inputs, output: None)
    x, y = torch.randn(50, 1, 3, 4, dtype=torch.float64), torch.arange(50) % 3
    context = cv.MulticlassContext(x, y)
    audit = cv.certify(context, model)
    assert context == cv.MulticlassContext(x, y)
    assert audit.errors == (predict_classes(model, x.clone()) != y).nonzero()[:, 0].tolist()
    scores = np.array(audit.predictor.scores(x), dtype=float)
    np.testing.assert_allclose(scores, model[:-1](x.clone()).detach(), atol=1e-12)
    assert cv.check(audit.certificate, context=context, predictor=model).valid


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "autocast"])
@pytest.mark.parametrize(
    ("output_count", "ending"),
    [(1, nn.Identity()), (1, nn.Sigmoid()), (3, nn.Sigmoid()), (3, nn.Softmax(1)), (3, nn.LogSoftmax(1))],
)
def test_rounding_changes_only_fragile_examples(dtype, output_count, ending):
    model = nn.Sequential(
        nn.Linear(8, 8, bias=False), nn.LeakyReLU(0.1), nn.Linear(8, output_count, bias=False), ending
    )
    stored_dtype = torch.float32 if dtype == "autocast" else getattr(torch, dtype)
    # The scales reach underflow, saturation and overflow.
    x = torch.randn(3000, 8, dtype=torch.float64) * 10 ** torch.linspace(-9, 5, 3000)[:, None]
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "autocast"):
        labels = predict_classes(model.to(stored_dtype), x.to(stored_dtype))
        audit = cv.certify(cv.MulticlassContext(x, labels), model)
    assert set(audit.errors) <= set(audit.fragile)
    assert audit.errors or (dtype, type(ending)) == ("float32", nn.Identity)
    assert len(set(audit.fragile) & set(range(1900, 2100))) < 100  # inputs of size about 1


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("output_count", [1, 2, 10])
def test_half_precision_bound_is_useful_at_width_768(dtype, output_count):
    layer, x = nn.Linear(768, output_count).to(dtype), torch.randn(400, 768).to(dtype)
    labels = predict_classes(layer, x)
    context = cv.MulticlassContext(x, labels) if output_count > 2 else cv.HalfspaceContext(x, labels, "affine")
    for model in (layer, layer.state_dict()):
        audit = cv.certify(context, model)
        assert set(audit.errors) <= set(audit.fragile)
        assert len(audit.fragile) < (8 if output_count == 1 else 40)


@pytest.mark.parametrize("output_count", [1, 2, 3])
def test_layer_state_dict_and_safetensors_are_one_predictor(tmp_path, output_count):
    save_file = pytest.importorskip("safetensors.torch").save_file
    model, x = nn.Sequential(nn.Linear(4, output_count)).bfloat16(), torch.randn(20, 4)
    y = torch.arange(20) % max(output_count, 2)
    context = cv.MulticlassContext(x, y) if output_count > 2 else cv.HalfspaceContext(x, y, "affine")
    save_file(model.state_dict(), path := tmp_path / "model.safetensors")
    certificate = cv.certify(context, model[0]).certificate
    for given in (model, model.state_dict(), model[0].state_dict(), cv.read_predictor(path)):
        assert cv.check(certificate, predictor=given).valid
        assert cv.certify(context, given).precision == "bfloat16"


class DoubledReLU(nn.ReLU):
    def forward(self, x):
        return 2 * super().forward(x)


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


def build_hooked_module(is_pre_hook):
    module = nn.ReLU()
    if is_pre_hook:
        module.register_forward_pre_hook(lambda module, inputs: inputs[0] * 1.001)
    else:
        module.register_forward_hook(lambda module, inputs, output: output.add_(0.001))
    return module


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Sequential(nn.Identity(), nn.GELU()), r"'1.1' \(GELU\)"),
        (nn.Dropout(), "Dropout.*training mode"),
        (DoubledReLU(), "overrides ReLU.forward"),
        (Residual(nn.ReLU()), "overrides Sequential.forward"),
        (nn.Sigmoid(), "follows a sigmoid"),
        (nn.Softmax(dim=0), "dim=1"),
        (nn.Flatten(0), "start_dim=1"),
        (nn.LazyLinear(3), "LazyLinear.*not initialised"),
        (build_hooked_module(is_pre_hook=True), r"'1' \(ReLU\): a hook"),
        (build_hooked_module(is_pre_hook=False), r"'1' \(ReLU\): a hook"),
    ],
)
def test_unsupported_layer_is_refused_by_name(module, message):
    model = nn.Sequential(nn.Linear(2, 3), module, nn.Linear(3, 3))
    with pytest.raises(cv.InputError, match=f"{message}.*grade"):
        cv.certify(cv.MulticlassContext(torch.randn(9, 2), torch.arange(9) % 3), model)


def test_state_dict_of_several_layers_is_refused():
    model = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 3))
    with pytest.raises(cv.InputError, match="does not record activations"):
        cv.certify(cv.MulticlassContext([[1, 2]], [0]), model.state_dict())


def test_users_own_class_named_linear_is_not_taken_for_torchs():
    class Linear(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight, self.bias = nn.Parameter(torch.ones(1, 2)), nn.Parameter(torch.zeros(1))

        def forward(self, x):
            return -x @ self.weight.T

    context = cv.HalfspaceContext([[1, 1]], [1], "affine")
    with pytest.raises(cv.InputError, match="does not predict what its weights"):
        cv.certify(context, Linear())
    with pytest.raises(cv.InputError, match=r"'0' \(Linear\): it is not one of torch.nn's"):
        cv.certify(context, nn.Sequential(Linear()))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("output_count", [1, 2])
def test_linear_sequential_is_repaired(dtype, output_count):
    x = torch.randn(60, 3).to(dtype)
    x = x[x.sum(1).abs() > 0.5]
    y = (x.sum(1) > 0).long()
    ending = nn.Sigmoid() if output_count == 1 else nn.Softmax(1)
    model = nn.Sequential(nn.Flatten(), nn.Sequential(nn.Linear(3, output_count)), ending).to(dtype)
    context = cv.HalfspaceContext(x, y, "affine")
    fit = cv.repair(context, model)
    assert torch.equal(predict_classes(fit.to_model(), x), y)
    assert not torch.equal(predict_classes(model, x), y)
    assert cv.check(fit.certificate, predictor=fit.to_model()).valid
    if output_count == 1:
        model.load_state_dict(cv.repair(context, model.state_dict()).to_model())
        assert cv.certify(context, model).consistent


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("width", [1, 7, 300])
def test_enclosure_contains_the_models_own_scores(dtype, width):
    model = nn.Sequential(nn.Linear(width, 9), nn.LeakyReLU(-1.7), nn.Linear(9, 9), nn.ReLU(), nn.Linear(9, 3)).to(
        dtype
    )
    x = torch.randn(500, width, dtype=torch.float64) * 10 ** torch.linspace(-9, 3, 500)[:, None]
    network = cv.certify(cv.MulticlassContext(x, torch.zeros(500)), model).predictor
    with np.errstate(all="ignore"):
        midpoint, radius = enclose_scores(network.layers, x.numpy(), network.arithmetic)
    errors = np.abs(model(x.to(dtype)).detach().double().numpy() - midpoint)
    assert np.isfinite(radius).all()
    assert (errors <= radius).all()


def test_float8_weights_are_refused():
    with pytest.raises(cv.InputError, match="convert the model to float32"):
        cv.certify(cv.MulticlassContext([[1, 2]], [0]), nn.Linear(2, 3).to(torch.float8_e4m3fn))
