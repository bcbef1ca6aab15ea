"""Writes the ZeRO fixtures with DeepSpeed itself, and the answers of its `zero_to_fp32`.

Run: DS_ACCELERATOR=cpu torchrun --nproc-per-node 3 test/generators/zero_fixtures.py test/fixtures
"""

import json
import sys
from pathlib import Path
from typing import Any

import deepspeed
import torch
import torch.distributed as dist
from answers import checkpoint
from deepspeed.utils import safe_get_full_optimizer_state
from deepspeed.utils.zero_to_fp32 import get_fp32_state_dict_from_zero_checkpoint
from torch import nn

STEPS = 3
CASES: dict[str, dict[str, Any]] = {
    "zero-stage1": {"stage": 1},
    "zero-stage3-subgroups": {"stage": 3, "sub_group_size": 20},
    "zero-stage2-elastic": {"stage": 2, "elastic_checkpoint": True},
}


def write(home: Path, zero: dict[str, Any]) -> None:
    torch.manual_seed(0)
    frozen = nn.Linear(7, 7)
    model = nn.Sequential(
        nn.Linear(5, 7), frozen, nn.LayerNorm(7), nn.Linear(7, 7), nn.Linear(7, 2)
    )
    frozen.requires_grad_(False)
    model.register_buffer("pos", torch.rand(3))
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    groups = [
        {"params": [weight for weight in trained.values() if weight.dim() == axes]}
        for axes in (2, 1)
    ]
    config = {
        "train_micro_batch_size_per_gpu": 2,
        "zero_optimization": zero,
        "bf16": {"enabled": True},
    }
    engine, *_ = deepspeed.initialize(
        model=model, optimizer=torch.optim.AdamW(groups, lr=1e-2), config=config
    )
    for _ in range(STEPS):
        engine.backward(engine(torch.randn(2, 5).bfloat16()).float().square().mean())
        engine.step()
    if zero["stage"] < 3:
        # DeepSpeed links the moments to their parameters before the second group has any.
        engine.optimizer._hp_optimizer_states_linked = False
        engine.optimizer._lazy_init_hp_params_optimizer_state()
    moments = {
        f"optimizer/state/{name}/{kind}": safe_get_full_optimizer_state(weight, kind).clone()
        for name, weight in trained.items()
        for kind in ("exp_avg", "exp_avg_sq")
    }
    engine.save_checkpoint(str(home / "input"))
    if dist.get_rank() > 0:
        return
    for script in (home / "input").glob("*.py"):
        script.unlink()
    tensors = get_fp32_state_dict_from_zero_checkpoint(str(home / "input")) | moments
    wide = {name: tensor.detach().float() for name, tensor in tensors.items()}
    answer = checkpoint(wide, devices=dist.get_world_size(), step=STEPS, partial=True)
    weighted = {tensor["name"]: tensor.pop("weighted") for tensor in answer["tensors"]}
    absent = ["all-zero", "missing-shard", "non-finite", "truncated"]
    (home / "weighted.json").write_text(json.dumps(weighted) + "\n")
    (home / "expected.json").write_text(
        json.dumps({"checkpoints": [answer], "absentFindings": absent}) + "\n"
    )


if __name__ == "__main__":
    deepspeed.init_distributed("gloo")
    for case, settings in CASES.items():
        write(Path(sys.argv[1], case), settings)
