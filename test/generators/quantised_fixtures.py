"""Writes the fixtures of quantised weights.

bitsandbytes, compressed-tensors and gguf pack their own and give the answers. GPTQ's and FP8's are
written to their layouts, and their answers are the values that were packed.
Run: python test/generators/quantised_fixtures.py test/fixtures [CASE...]
"""

import json
from collections.abc import Mapping
from pathlib import Path

import bitsandbytes.functional as bnb
import gguf
import numpy as np
import torch
from answers import Answer, checkpoint, write_cases
from compressed_tensors.compressors.pack_quantized.helpers import pack_to_int32
from compressed_tensors.quantization import QuantizationArgs, dequantize
from safetensors.torch import save_file
from torch import Tensor

torch.manual_seed(0)
RANDOM = np.random.default_rng(0)


def save(folder: Path, tensors: Mapping[str, Tensor], config: object = None) -> None:
    """In two shards, with the parts of each weight dealt out to both."""
    names = sorted(tensors)
    shards = {f"model-0000{at + 1}-of-00002.safetensors": names[at::2] for at in range(2)}
    for file, own in shards.items():
        save_file({name: tensors[name].contiguous().clone() for name in own}, folder / file)
    weight_map = {name: file for file, own in shards.items() for name in own}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    if config:
        (folder / "config.json").write_text(json.dumps({"quantization_config": config}))


def answer(weights: Mapping[str, Tensor]) -> Answer:
    return checkpoint({name: weight.double().numpy() for name, weight in weights.items()})


def words(codes: Tensor, bits: int, axis: int) -> Tensor:
    """An unbroken stream of bits along an axis, the first code lowest."""
    stream = (codes.movedim(axis, -1).numpy()[..., None] >> np.arange(bits)) & 1
    packed = np.packbits(stream.reshape(*stream.shape[:-2], -1), axis=-1, bitorder="little")
    return torch.from_numpy(np.ascontiguousarray(packed).view(np.int32)).movedim(-1, axis)


def gptq_layers(less: int) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    stored, weights = {}, {}
    for name, bits, size, is_listed in [
        ("two", 2, 32, False),
        ("three", 3, 32, True),
        ("eight", 8, 96, False),
    ]:
        codes = torch.randint(2**bits, (96, 32))
        zeros = torch.randint(less, 2**bits, (96 // size, 32))
        scales = (torch.rand(zeros.shape) / 2**bits).half()
        groups = (torch.randperm(96) if is_listed else torch.arange(96)) // size
        stored[f"{name}.qweight"] = words(codes, bits, 0)
        stored[f"{name}.qzeros"] = words(zeros - less, bits, 1)
        stored[f"{name}.scales"] = scales
        if is_listed:
            stored[f"{name}.g_idx"] = groups.int()
        weights[f"{name}.weight"] = ((codes - zeros[groups]) * scales[groups].float()).T
    return stored, weights


def gptq(folder: Path) -> Answer:
    stored, weights = gptq_layers(1)
    save(folder, stored)
    (folder / "quantize_config.json").write_text(json.dumps({"bits": 3, "group_size": 32}))
    return answer(weights)


def gptq_v2(folder: Path) -> Answer:
    stored, weights = gptq_layers(0)
    save(folder, stored, {"quant_method": "gptq", "checkpoint_format": "gptq_v2", "group_size": -1})
    return answer(weights)


def bitsandbytes(folder: Path) -> Answer:
    stored, weights = {}, {}
    for name, shape, kind, is_nested, storage in [
        ("plain", (24, 40), "fp4", False, torch.uint8),
        ("sharded", (8, 72), "nf4", True, torch.bfloat16),
    ]:
        codes, state = bnb.quantize_4bit(
            torch.randn(shape), quant_type=kind, compress_statistics=is_nested, blocksize=64
        )
        weights[f"{name}.weight"] = bnb.dequantize_4bit(codes, state).reshape(shape)
        stored[f"{name}.weight"] = codes.flatten().view(storage)[:, None]
        stored |= {f"{name}.weight.{key}": part for key, part in state.as_dict(packed=True).items()}
    codes, scales, _ = bnb.int8_vectorwise_quant(torch.randn(12, 20).half())
    stored |= {"bytes.weight": codes, "bytes.SCB": scales}
    stored["bytes.weight_format"] = torch.tensor(0, dtype=torch.uint8)
    weights["bytes.weight"] = bnb.int8_vectorwise_dequant(codes, scales)
    save(folder, stored)
    return answer(weights)


def compressed(folder: Path) -> Answer:
    stored, weights, groups = {}, {}, {}
    for name, bits, size, is_symmetric, is_listed in [
        ("offset", 4, 16, False, False),
        ("ordered", 4, 16, True, True),
        ("channel", 8, None, True, False),
        ("six", 6, 16, False, False),
    ]:
        strategy = "group" if size else "channel"
        args = QuantizationArgs(
            num_bits=bits, group_size=size, strategy=strategy, symmetric=is_symmetric
        )
        groups[name] = {"weights": {"num_bits": bits, "group_size": size}}
        half = 2 ** (bits - 1)
        codes = torch.randint(-half, half, (10, 48), dtype=torch.int8)
        scales = torch.rand(10, 48 // (size or 48)) / half
        zeros = None if is_symmetric else torch.randint(-half, half, scales.shape, dtype=torch.int8)
        weight = dequantize(codes, scales, zeros, args)
        if is_listed:
            order = torch.randperm(48)
            codes, weight = codes[:, order], weight[:, order]
            stored[f"{name}.weight_g_idx"] = (order // 16).int()
        if zeros is not None:
            stored[f"{name}.weight_zero_point"] = pack_to_int32(zeros, bits, packed_dim=0)
        stored[f"{name}.weight_packed"] = pack_to_int32(codes, bits)
        stored[f"{name}.weight_scale"] = scales
        stored[f"{name}.weight_shape"] = torch.tensor(codes.shape)
        weights[f"{name}.weight"] = weight
    codes, scales = torch.randint(-128, 128, (6, 10), dtype=torch.int8), torch.rand(6, 1)
    stored |= {"bytes.weight": codes, "bytes.weight_scale": scales}
    weights["bytes.weight"] = codes * scales
    save(folder, stored, {"quant_method": "compressed-tensors", "config_groups": groups})
    return answer(weights)


def fp8(folder: Path) -> Answer:
    stored, weights = {}, {}
    exponents = torch.randint(110, 120, (2, 3), dtype=torch.uint8)
    for name, suffix, shape, scales in [
        ("tensor.weight", "_scale", (6, 10), torch.rand(())),
        ("channel.weight", "_scale", (6, 10), torch.rand(6, 1).bfloat16()),
        ("edges.weight", "_scale_inv", (14, 28), torch.rand(2, 3)),
        ("exponents.weight", "_scale_inv", (24, 36), exponents.view(torch.float8_e8m0fnu)),
        ("experts.down_proj", "_scale_inv", (2, 14, 28), torch.rand(2, 2, 3)),
    ]:
        codes = (torch.randn(shape) * 80).to(torch.float8_e4m3fn)
        each = scales.float()
        if suffix == "_scale_inv":
            each = each.repeat_interleave(12, -2).repeat_interleave(12, -1)
            each = each[..., : shape[-2], : shape[-1]]
        stored |= {name: codes, name + suffix: scales}
        weights[name] = codes.float() * each
    save(folder, stored, {"quant_method": "fp8", "weight_block_size": [12, 12]})
    return answer(weights)


def gguf_grids(folder: Path) -> Answer:
    """Random bytes are valid blocks. Those are kept whose scales are moderate."""
    writer = gguf.GGUFWriter(folder / "model.gguf", "test")
    weights = {}
    for name in "iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s tq1_0 tq2_0".split():
        kind = gguf.GGMLQuantizationType[name.upper()]
        blocks = RANDOM.integers(256, size=(400, gguf.GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
        with np.errstate(all="ignore"):
            sizes = np.abs(gguf.dequantize(blocks, kind)).max(axis=1)
        blocks = blocks[(sizes > 1) & (sizes < 8)][:6].reshape(3, -1)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        weights[name] = gguf.dequantize(blocks, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    return checkpoint(weights)


write_cases(
    {
        "quant-gptq-bits": gptq,
        "quant-gptq-v2": gptq_v2,
        "quant-bnb-variants": bitsandbytes,
        "quant-compressed-variants": compressed,
        "quant-fp8-variants": fp8,
        "quant-gguf-grids": gguf_grids,
    }
)
