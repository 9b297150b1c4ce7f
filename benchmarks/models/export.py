"""Exports real architectures with random weights, as PyTorch exports them.

Usage: export.py FOLDER [NAME...]     in the environment of ci/envs/export.yml

Each model goes to FOLDER/NAME.onnx. The transformers are narrow, and have their usual structure.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torchvision import models

OPSET = 17


def export(module: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path, **options: Any) -> None:
    arguments = tuple(inputs.values())
    torch.onnx.export(
        module.eval(), arguments, path, input_names=list(inputs), opset_version=OPSET, dynamo=False, **options
    )


def random_images(count: int, size: int) -> torch.Tensor:
    """In the range of a scenario's seeded inputs."""
    return torch.rand(count, 3, size, size) * 8 - 4


def make_lively(module: torch.nn.Module, run: Callable[[], Any]) -> None:
    """As initialised, many networks give nearly the same output for every input, and no comparison could fail."""
    for parameter in module.parameters():
        parameter.add_(torch.randn_like(parameter) * 0.02)
    module.eval()
    norms = [layer for layer in module.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        run()


def vision(make: Callable[[], torch.nn.Module], size: int, path: Path, outputs: tuple[str, ...] = ("scores",)) -> None:
    module = make()
    make_lively(module, lambda: module(random_images(4, size)))
    export(module, {"image": random_images(1, size)}, path, output_names=list(outputs))


class Calibration(CalibrationDataReader):
    def __init__(self, size: int) -> None:
        self.left = list(random_images(4, size).numpy())

    def get_next(self) -> dict[str, Any] | None:
        return {"image": self.left.pop()[np.newaxis]} if self.left else None


def quantised(name: str, size: int, path: Path) -> None:
    source = path.with_stem(name)
    if not source.exists():
        MODELS[name](source)
    quantize_static(source, path, Calibration(size), activation_type=QuantType.QUInt8, weight_type=QuantType.QUInt8)


def bert(layers: int, width: int, path: Path) -> None:
    from transformers import BertConfig, BertModel

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
            self.bert = BertModel(BertConfig(vocab_size=1000, num_attention_heads=4, **sizes))
            self.bert.set_attn_implementation("eager")

        def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> Any:
            return self.bert(input_ids=ids, attention_mask=mask, return_dict=False)

    module = Encoder()
    make_lively(module, lambda: None)
    inputs = {"input_ids": torch.randint(1000, (2, 8)), "attention_mask": torch.ones(2, 8, dtype=torch.int64)}
    axes = {name: {0: "batch", 1: "seq"} for name in [*inputs, "hidden"]} | {"pooled": {0: "batch"}}
    export(module, inputs, path, output_names=["hidden", "pooled"], dynamic_axes=axes)


def decoder(path: Path) -> None:
    """A Llama with its cache of keys and values. The mask covers the past and the new tokens together."""
    from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

    layers, heads, width = 2, 4, 128

    class Step(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            sizes = {"hidden_size": width, "intermediate_size": 2 * width, "num_hidden_layers": layers}
            self.llama = LlamaForCausalLM(LlamaConfig(vocab_size=1000, num_attention_heads=heads, **sizes))
            self.llama.set_attn_implementation("eager")

        def forward(self, ids: torch.Tensor, mask: torch.Tensor, positions: torch.Tensor, *past: torch.Tensor) -> Any:
            cache = DynamicCache()
            for layer in range(layers):
                cache.update(past[2 * layer], past[2 * layer + 1], layer)
            result = self.llama(input_ids=ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
            return result.logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    module = Step()
    make_lively(module, lambda: None)
    parts = [f"{layer}.{part}" for layer in range(layers) for part in ("key", "value")]
    inputs = {
        "input_ids": torch.randint(1000, (2, 3)),
        "attention_mask": torch.ones(2, 8, dtype=torch.int64),
        "position_ids": torch.arange(5, 8).repeat(2, 1),
    } | {f"past.{part}": torch.randn(2, heads, 5, width // heads) for part in parts}
    axes = {name: {0: "batch", 1: "seq"} for name in ("input_ids", "position_ids", "logits")}
    axes["attention_mask"] = {0: "batch", 1: "total"}
    axes |= {f"past.{part}": {0: "batch", 2: "past"} for part in parts}
    axes |= {f"present.{part}": {0: "batch", 2: "total"} for part in parts}
    export(module, inputs, path, output_names=["logits", *(f"present.{part}" for part in parts)], dynamic_axes=axes)


def ssdlite() -> torch.nn.Module:
    return models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=3)


def lraspp() -> torch.nn.Module:
    return models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)


def convnext() -> torch.nn.Module:
    stages = [(32, 64, 2), (64, 128, 2), (128, 256, 3), (256, None, 2)]
    return models.ConvNeXt([models.convnext.CNBlockConfig(*stage) for stage in stages], layer_scale=0.5)


def tiny_cnn() -> torch.nn.Module:
    blocks = [[3, 8, 1, 1], [3, 16, 2, 2], [3, 24, 2, 2]]
    return models.MobileNetV2(num_classes=10, width_mult=0.5, inverted_residual_setting=blocks)


MODELS: dict[str, Callable[[Path], None]] = {
    "mobilenet_v2": partial(vision, models.mobilenet_v2, 224),
    "mobilenet_v2_uint8": partial(quantised, "mobilenet_v2", 224),
    "bert": partial(bert, 2, 128),
    "decoder": decoder,
    "mobilenet_v3": partial(vision, models.mobilenet_v3_small, 224),
    "ssdlite": partial(vision, ssdlite, 320, outputs=("boxes", "scores", "labels")),
    "resnet18": partial(vision, models.resnet18, 224),
    "efficientnet_b0": partial(vision, models.efficientnet_b0, 224),
    "shufflenet_v2": partial(vision, models.shufflenet_v2_x0_5, 224),
    "convnext": partial(vision, convnext, 224),
    "lraspp": partial(vision, lraspp, 256),
    # For timing `explain`.
    "bert_deep": partial(bert, 20, 64),
    "bert_deeper": partial(bert, 80, 64),
    # For benchmarks/verdict, which runs each model hundreds of times.
    "tiny_cnn": partial(vision, tiny_cnn, 32),
    "tiny_cnn_uint8": partial(quantised, "tiny_cnn", 32),
}


def main() -> None:
    names = sys.argv[2:] or list(MODELS)
    if len(sys.argv) < 2 or not set(names) <= set(MODELS):
        sys.exit(f"{__doc__}\nNames: {' '.join(MODELS)}")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")  # the tracer warns of every size that Python code looks at
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for name in names:
        torch.manual_seed(0)
        MODELS[name](folder / f"{name}.onnx")
        print(folder / f"{name}.onnx", flush=True)


if __name__ == "__main__":
    main()
