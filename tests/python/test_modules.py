"""Modules of PyTorch, against PyTorch."""

import copy

import numpy as np
import pytest

import bilevel

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional
random = np.random.default_rng(0)


class Custom(nn.Module):
    def __init__(self, forward, **layers):
        super().__init__()
        self.run = forward
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, *inputs):
        return self.run(self, *inputs)


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(outputs) for _ in range(2))
        self.relu = nn.ReLU(inplace=True)
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.shortcut.append(nn.BatchNorm2d(outputs))

    def forward(self, x):
        out = self.norms[1](self.second(self.relu(self.norms[0](self.first(x)))))
        out += self.shortcut(x)
        return self.relu(out)


def resnet18(width):
    layers = [nn.Conv2d(3, width, 7, 2, 3, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
    layers.append(nn.MaxPool2d(3, 2, 1))
    for inputs, outputs in zip((1, 1, 2, 4), (1, 2, 4, 8)):
        layers.append(Block(inputs * width, outputs * width, outputs // inputs))
        layers.append(Block(outputs * width, outputs * width, 1))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8 * width, 3))


def encoder(**keywords):
    layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True, **keywords)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=not keywords.get("norm_first"))


NETWORKS = {
    "mlp": lambda: (
        nn.Sequential(nn.Linear(5, 9), nn.ReLU(), nn.Linear(9, 7), nn.Tanh(), nn.Linear(7, 3)),
        random.normal(size=(2, 6, 5)),
    ),
    "resnet-18": lambda: (resnet18(8), random.normal(size=(2, 6, 3, 40, 40))),
    "resnet-18, evaluating": lambda: (resnet18(8).eval(), random.normal(size=(2, 6, 3, 32, 32))),
    "lstm": lambda: (
        Custom(
            lambda m, x: m.head(m.lstm(m.words(x))[0][:, -1]),
            words=nn.Embedding(11, 4, padding_idx=0),
            lstm=nn.LSTM(4, 6, 2, batch_first=True, bidirectional=True),
            head=nn.Linear(12, 3),
        ),
        random.integers(11, size=(2, 6, 7)),
    ),
    "transformer": lambda: (
        Custom(
            lambda m, x: m.head(m.encoder(m.words(x), src_key_padding_mask=x == 0).mean(1)),
            words=nn.Embedding(11, 8),
            encoder=encoder(activation="gelu"),
            head=nn.Linear(8, 3),
        ),
        random.integers(11, size=(2, 6, 7)),
    ),
}


def bda_in_torch(net, inputs, labels, x, steps, size):
    def losses(w, which):
        logits = torch.func.functional_call(net, w, torch.tensor(inputs[which]))
        return functional.cross_entropy(logits, torch.tensor(labels[which]), reduction="none")

    x, w = torch.tensor(x, requires_grad=True), dict(net.named_parameters())
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
        for k in range(1, steps + 1):
            lower = (torch.sigmoid(x) * losses(w, 0)).mean()
            blend = 0.5 / k * losses(w, 1).mean() + (1 - 0.5 / k) * lower
            slopes = torch.autograd.grad(blend, list(w.values()), create_graph=True)
            w = {name: w[name] - size * slope for name, slope in zip(w, slopes)}
        upper = losses(w, 1).mean()
    return upper.item(), torch.autograd.grad(upper, x)[0].numpy()


@pytest.mark.parametrize("as_data", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_bdas_hypergradient_is_pytorchs(name, as_data):
    torch.manual_seed(0)
    net, inputs = NETWORKS[name]()
    labels, x = random.integers(3, size=(2, 6)), random.normal(size=6)
    model, w0 = bilevel.from_torch(net.double())
    before = copy.deepcopy(net.state_dict())

    def losses(w, which, data=inputs):
        return bilevel.cross_entropy(model(w, data[which]), labels[which])

    value, gradient = bilevel.hypergradient(
        lambda x, w, *data: losses(w, 1, *data).mean(),
        lambda x, w, *data: np.mean(bilevel.sigmoid(x) * losses(w, 0, *data)),
        x,
        w0,
        data=inputs if as_data else None,
        method="bda",
        K=2,
        lower_step=0.01,
        upper_step=0.01,
        alpha="0.5/k",
    )
    torch.testing.assert_close(net.state_dict(), before, rtol=0, atol=0)
    expected, slope = bda_in_torch(net, inputs, labels, x, 2, 0.01)
    assert value == pytest.approx(expected, rel=1e-9)
    np.testing.assert_allclose(gradient, slope, rtol=0, atol=1e-9 * abs(slope).max())


def written_into(module, x):
    out = torch.zeros(len(x), 2, 4)
    first = out[:, 0]
    for t in range(2):
        out[:, t] = module.layer(x) * (t + 1)
    hidden = module.layer(x)
    hidden[:, 1:3].mul_(2)
    return out.double().sum(1) + hidden * first.detach()


def causal(module, x):
    return module.layer(x, nn.Transformer.generate_square_subsequent_mask(5, dtype=x.dtype))


def first_of(layer):
    return Custom(lambda m, x: m.layer(x)[0], layer=layer)


def attending(**keywords):
    layer = nn.MultiheadAttention(8, 2, **keywords)
    return Custom(lambda m, x: sum(part.square().sum() for part in m.layer(x, x, x)), layer=layer)


def after_a_product(forward):
    return Custom(lambda m, x: forward(m.layer(x)), layer=nn.Linear(4, 4))


def without_gradients(x):
    with torch.no_grad():
        scale = x.std()
        x[:, 0].clamp_(-0.1, 0.1)
    x.detach()[:, 1].mul_(2)
    with torch.no_grad():
        last = x[:, 3:]
    return x / scale + last.exp()


def hooked(module, x):
    if x.requires_grad:
        x.register_hook(torch.neg)
    return x


class Reversal(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x)
    backward = staticmethod(lambda context, slope: -slope)


LINE, IMAGE, ROWS, WORDS = (3, 4, 11), (2, 4, 9, 8), (6, 4), (3, 5, 8)
LAYERS = [
    (LINE, nn.Conv1d(4, 6, 3, 2, 2, 2, 2)),
    (LINE, nn.Conv1d(4, 4, 4, padding="same", groups=4)),
    (LINE, nn.Conv1d(4, 2, 3, padding=2, padding_mode="circular")),
    (LINE[1:], nn.Conv1d(4, 2, 3, padding="valid")),
    (LINE, nn.ConvTranspose1d(4, 6, 3, 2, 1, 1, 2)),
    (IMAGE, nn.Conv2d(4, 6, (2, 3), (2, 1), (0, 2), (1, 2), 2)),
    (IMAGE, nn.Conv2d(4, 8, 3, padding=1, groups=4, padding_mode="reflect")),
    (IMAGE, nn.Conv2d(4, 3, 1, padding=1, padding_mode="replicate")),
    (IMAGE, nn.ConvTranspose2d(4, 3, (3, 2), 2, 1, 1, dilation=(1, 2))),
    (LINE, nn.MaxPool1d(3, 2, 1, 2, ceil_mode=True)),
    (LINE, nn.AvgPool1d(4, 3, 2, True)),
    (LINE, nn.AdaptiveAvgPool1d(4)),
    (LINE, nn.AdaptiveMaxPool1d(1)),
    (IMAGE, nn.MaxPool2d((2, 3), ceil_mode=True)),
    (IMAGE, nn.AvgPool2d(3, 2, 1, True, False)),
    (IMAGE, nn.AvgPool2d(2, divisor_override=3)),
    (IMAGE, nn.AdaptiveAvgPool2d((3, None))),
    (IMAGE, nn.AdaptiveMaxPool2d(5)),
    (IMAGE, nn.LPPool2d(2, 2)),
    (IMAGE, nn.Upsample(scale_factor=2)),
    (IMAGE, nn.Upsample(size=(12, 5), mode="bilinear")),
    (IMAGE, nn.PixelShuffle(2)),
    (IMAGE, nn.ZeroPad2d((1, -2, 0, 3))),
    (ROWS, nn.BatchNorm1d(4, eps=1e-3)),
    (LINE, nn.BatchNorm1d(4, affine=False, track_running_stats=False).eval()),
    (IMAGE, nn.InstanceNorm2d(4, affine=True)),
    (LINE, nn.InstanceNorm1d(4, track_running_stats=True).eval()),
    (IMAGE, nn.GroupNorm(2, 4)),
    (IMAGE, nn.LayerNorm([9, 8])),
    (ROWS, nn.RMSNorm(4)),
    (ROWS, nn.utils.parametrizations.weight_norm(nn.Linear(4, 3))),
    (ROWS, nn.Dropout().eval()),
    (ROWS, Custom(written_into, layer=nn.Linear(4, 4))),
    (ROWS, Custom(lambda m, x: m.layer(x, x), layer=nn.Bilinear(4, 4, 3))),
    (ROWS, after_a_product(lambda x: functional.normalize(x) * x.std(0) + x.max(1, True)[0])),
    (ROWS, after_a_product(lambda x: torch.einsum("ij,kj", x, x.detach()).tril().cumsum(0))),
    (ROWS, after_a_product(lambda x: torch.cat(x.chunk(3)[::-1]).repeat(1, 2)[[0, 0, 4], ::3])),
    (ROWS, after_a_product(lambda x: x.gather(1, x.argmin(1, True)) * (x > 0).to(x.dtype))),
    (ROWS, after_a_product(lambda x: functional.cross_entropy(x, torch.arange(6) % 4))),
    (ROWS, after_a_product(without_gradients)),
    (ROWS, after_a_product(lambda x: x.unfold(0, 3, 2).tanh().asin() + x[0, 0].tanh().acos())),
    (ROWS, after_a_product(lambda x: torch.distributions.Normal(x, x.exp()).log_prob(x * x))),
    (WORDS, first_of(nn.GRU(8, 3, 2, bidirectional=True))),
    (WORDS, first_of(nn.LSTM(8, 4, bias=False, proj_size=2))),
    (WORDS[1:], first_of(nn.RNN(8, 3, nonlinearity="relu"))),
    (WORDS, Custom(lambda m, x: sum(m.layer(x)[1]), layer=nn.LSTM(8, 3, 2))),
    (ROWS, Custom(lambda m, x: m.layer(x, m.layer(x))[1], layer=nn.LSTMCell(4, 3))),
    (ROWS, nn.GRUCell(4, 3)),
    (WORDS, attending()),
    (WORDS, attending(add_bias_kv=True, add_zero_attn=True)),
    (WORDS, encoder().eval()),
    (WORDS, Custom(causal, layer=encoder(norm_first=True))),
    (WORDS, Custom(lambda m, x: m.layer(x, x), layer=nn.TransformerDecoderLayer(8, 2, 9, 0))),
    ((3, 4), Custom(lambda m, x: functional.scaled_dot_product_attention(x, x, x, is_causal=True))),
]
for _name in """CELU ELU GELU GLU Hardshrink Hardswish Hardtanh LeakyReLU LogSigmoid Mish
    PReLU ReLU6 SELU SiLU Sigmoid Softplus Softshrink Softsign Tanhshrink""".split():
    LAYERS.append((ROWS, getattr(nn, _name)()))
LAYERS += [(ROWS, layer) for layer in (nn.GELU("tanh"), nn.Softmin(0), nn.LogSoftmax(1))]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("shape, layer", LAYERS, ids=lambda one: type(one).__name__)
def test_a_layer_has_pytorchs_value_and_gradients(shape, layer):
    layer, inputs = layer.double(), 2 * random.normal(size=shape)
    with torch.no_grad():
        for tensor in layer.state_dict().values():
            if tensor.is_floating_point():
                tensor += 0.3 * torch.rand_like(tensor)
    model, w0 = bilevel.from_torch(layer)
    given = torch.tensor(inputs, requires_grad=True)
    torch.set_default_dtype(torch.float64)
    try:
        expected = layer(given)
        weights = random.normal(size=expected.shape)
        value = bilevel.evaluate(lambda a: model(w0, a), inputs)
        slopes = bilevel.grad(lambda a, w: np.sum(model(w, a) * weights), (0, 1))(inputs, w0)
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_allclose(value, expected.detach(), rtol=1e-10, atol=1e-12)
    wanted = torch.autograd.grad(expected, [given, *layer.parameters()], torch.tensor(weights))
    for got, right in zip([slopes[0], *slopes[1].values()], wanted, strict=True):
        np.testing.assert_allclose(got, right, rtol=1e-9, atol=1e-10)


def test_a_result_loads_back_and_frozen_parameters_stay():
    net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
    net[0].requires_grad_(False)
    model, w0 = bilevel.from_torch(net)
    inputs = random.normal(size=(8, 2))

    def loss(x, w):
        return np.mean((model(w, inputs) - x) ** 2)

    assert list(w0) == ["2.weight", "2.bias"]
    result = bilevel.Solver(bilevel.Problem(loss, loss, 1.0, w0), method="rhg", K=5).y
    model.load(result)
    outputs = net(torch.tensor(inputs).float()).detach()
    np.testing.assert_allclose(outputs, model(result, inputs), rtol=1e-6)
    assert np.mean((outputs.numpy() - 1) ** 2) < loss(1.0, w0)


@pytest.mark.parametrize(
    "layer, message",
    [
        (nn.Dropout(), r"the layer '1' \(Dropout\) draws random numbers.*\.eval\(\)"),
        (nn.RReLU(), r"the layer '1' \(RReLU\) draws random numbers"),
        (Custom(lambda m, x: x + torch.randn(4)), r"\(Custom\) draws random numbers \(randn\)"),
        (Custom(lambda m, x: x.sort()[0]), r"the layer '1' \(Custom\) uses sort, which"),
        (Custom(lambda m, x: x if x.sum() > 0 else -x), "reads a traced value"),
        (Custom(lambda m, x: x[x > 0]), "reads a traced value"),
        (Custom(lambda m, x: (9 * x).long() * 1.0), "on plain numbers, but"),
        (Custom(lambda m, x: x % 0.3), "uses remainder, which"),
        (Custom(lambda m, x: Reversal.apply(x)), "uses the autograd.Function Reversal"),
        (Custom(hooked), "has a hook on a gradient"),
        (nn.Linear(3, 2), r"in the layer '1' \(Linear\): matmul"),
    ],
)
def test_what_cannot_be_followed_is_named(layer, message):
    model, w0 = bilevel.from_torch(nn.Sequential(nn.Linear(4, 4), layer))
    with pytest.raises((bilevel.TraceError, bilevel.InputError), match=message):
        bilevel.evaluate(lambda a: model(w0, a), random.normal(size=ROWS))


def test_a_causal_mask_may_be_an_argument():
    net = nn.TransformerDecoder(nn.TransformerDecoderLayer(8, 2, 9, 0), 1).double()
    words, mask = random.normal(size=WORDS), nn.Transformer.generate_square_subsequent_mask(3)
    model, w0 = bilevel.from_torch(net)
    value = bilevel.evaluate(lambda w: model(w, words, words, tgt_mask=mask), w0)
    expected = net(torch.tensor(words), torch.tensor(words), tgt_mask=mask.double())
    np.testing.assert_allclose(value, expected.detach(), rtol=1e-10)


def test_a_part_in_float_is_checked_to_its_own_digits():
    net = after_a_product(lambda x: x.float().softmax(-1).type_as(x)).double()
    rows = random.normal(size=ROWS)
    model, w0 = bilevel.from_torch(net)
    np.testing.assert_allclose(bilevel.evaluate(model, w0, rows), model(w0, rows), rtol=1e-6)
