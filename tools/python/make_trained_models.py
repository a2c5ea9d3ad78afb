"""Exports small models with each exporter's defaults, beside the losses of three steps of SGD in their own framework.

    python make_trained_models.py torch OUT_DIR      (needs torch, onnx and onnxscript)
    python make_trained_models.py keras OUT_DIR      (needs tensorflow, keras and tf2onnx)

OUT_DIR is packages/onnx/test/fixtures/trained. The loss is the mean of (y - 0.5)².
"""

import copy
import json
import sys
from pathlib import Path

import numpy as np
import onnx

STEPS, RATE = 3, 0.05
IDS = [[1, 2, 3, 0, 0], [4, 3, 1, 5, 0]]


def angles(positions: int, width: int) -> np.ndarray:
    return np.float32(np.arange(positions)[:, None] * 1e4 ** (-np.arange(0, width, 2) / width))


def sinusoids(positions: int, width: int) -> np.ndarray:
    return np.concatenate([np.sin(angles(positions, width)), np.cos(angles(positions, width))], 1)


def write_case(path: Path, x: np.ndarray, losses: list[float]) -> None:
    proto = onnx.load(path)
    for node in proto.graph.node:  # stack traces name the exporting machine's files
        kept = [note for note in node.metadata_props if note.key.endswith(("fx_node", "name_scopes"))]
        node.ClearField("metadata_props")
        node.ClearField("doc_string")
        node.metadata_props.extend(kept)
    onnx.save(proto, path)
    case = {"x": np.round(x.astype(float), 2).tolist(), "dtype": str(x.dtype), "losses": losses}
    path.with_suffix(".json").write_text(json.dumps(case) + "\n")


def features() -> np.ndarray:
    return np.float32(np.round(np.random.default_rng(0).normal(size=(2, 5, 4)), 2))


def write_torch(out: Path) -> None:
    import torch
    from torch import nn

    class Language(nn.Module):
        """A padding row, fixed and learned positions, two norms that are still equal, and a tied output layer."""

        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(6, 4, padding_idx=0)
            self.places = nn.Embedding.from_pretrained(torch.tensor(sinusoids(9, 4)))
            self.pe = nn.Parameter(torch.randn(5, 4))
            self.first, self.mix, self.second = nn.LayerNorm(4), nn.Linear(4, 4), nn.LayerNorm(4)
            self.lm_head = nn.Linear(4, 6, bias=False)
            self.lm_head.weight = self.embed.weight

        def forward(self, x):
            states = self.first(self.embed(x) + self.places(torch.arange(5)) + self.pe)
            return self.lm_head(self.second(self.mix(states).tanh()))

    class Signal(nn.Module):
        """Input statistics, a class token, rotary tables, a layer that is called twice, and two that are copies."""

        def __init__(self):
            super().__init__()
            turns = torch.tensor(angles(6, 4)).repeat(1, 2)
            for name, value in {"mu": torch.randn(4), "gain": torch.rand(4) + 0.5, "c": turns.cos(), "s": turns.sin()}.items():
                self.register_buffer(name, value)
            self.token, self.scale = nn.Parameter(torch.randn(1, 1, 4)), nn.Parameter(torch.full((4,), 0.5))
            self.twice, self.original = nn.Linear(4, 4), nn.Linear(4, 4)
            self.clone = copy.deepcopy(self.original)

        def forward(self, x):
            h = self.twice(torch.cat([self.token.expand(x.shape[0], -1, -1), (x - self.mu) * self.gain], 1))
            h = self.twice((h * self.c + h.flip(-1) * self.s).tanh()) * self.scale
            return self.clone(self.original(h).tanh())

    for name, build, example in [("language", Language, np.int64(IDS)), ("signal", Signal, features())]:
        torch.manual_seed(0)
        model, x = build().eval(), torch.tensor(example)
        trained, losses = copy.deepcopy(model), []
        optimizer = torch.optim.SGD(trained.parameters(), RATE)
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = (trained(x) - 0.5).square().mean()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        for exporter, options in {
            "torchscript": {"dynamo": False, "dynamic_axes": {"x": {0: "batch"}}},
            "dynamo": {"dynamo": True, "dynamic_shapes": [{0: torch.export.Dim.DYNAMIC}], "external_data": False},
        }.items():
            path = out / f"{name}-{exporter}.onnx"
            torch.onnx.export(model, (x,), path, input_names=["x"], output_names=["y"], verbose=False, **options)
            write_case(path, example, losses)


def write_keras(out: Path) -> None:
    import keras
    import tensorflow as tf
    import tf2onnx
    from keras import layers

    class Temperature(layers.Layer):
        def build(self, _):
            self.factor = self.add_weight(shape=(), initializer="ones")

        def call(self, x):
            return x * self.factor

    def signal():
        return [layers.Rescaling([0.5, 2, 1, 3], [1, 0, -1, 0.5]), layers.Normalization(mean=[1, 2, 3, 4], variance=[4, 9, 2, 1]),
                layers.LSTM(2, return_sequences=True), layers.GRU(2), Temperature(), layers.Dense(2),
                layers.Normalization(mean=[1, -1], variance=[2, 3], invert=True)]

    def language():
        return [layers.Embedding(6, 4, mask_zero=True), layers.GRU(4, return_sequences=True),
                layers.Lambda(lambda x: x * np.float32([1, 2, 3, 4]) + sinusoids(5, 4)), layers.Dense(2)]

    for name, build, x in [("signal", signal, features()), ("language", language, np.int32(IDS))]:
        keras.utils.set_random_seed(0)
        first = last = keras.Input(x.shape[1:], dtype=str(x.dtype))
        for layer in build():
            last = layer(last)
        model = keras.Model(first, last, name="model")
        for weight in model.trainable_weights:  # the converter drops a bias of zeros
            weight.assign(weight + 0.2 * np.random.normal(size=weight.shape))
        path, losses = out / f"{name}-keras.onnx", []
        signature = [tf.TensorSpec((None, *x.shape[1:]), x.dtype, name="x")]
        tf2onnx.convert.from_keras(model, signature, opset=17, output_path=str(path))
        for _ in range(STEPS):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((model(x) - 0.5) ** 2)
            for weight, gradient in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
                weight.assign_sub(RATE * tf.convert_to_tensor(gradient))
            losses.append(float(loss))
        write_case(path, x, losses)


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    {"torch": write_torch, "keras": write_keras}[sys.argv[1]](folder)
