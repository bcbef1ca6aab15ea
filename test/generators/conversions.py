"""Writes tiny models beside what the real tools make of them: `conversions.py LLAMA_CPP FOLDER`.

LLAMA_CPP is a checkout of llama.cpp, for its converter, and `llama-quantize` must be on the path.
"""

import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

SIZES = {"vocab_size": 32, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
GROUPED = {"intermediate_size": 32, "num_key_value_heads": 2, "head_dim": 8}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {**GROUPED, "attention_bias": True},
    "mixtral": {**GROUPED, "num_local_experts": 2},
    "gemma2": GROUPED,
    "gpt2": {"n_positions": 8, "n_ctx": 8},
    "gpt_neox": {
        "intermediate_size": 32,
    },
}
ADAPTERS: dict[str, tuple[str, Any]] = {
    "dora": (
        "llama",
        peft.LoraConfig(r=2, use_dora=True, target_modules=["embed_tokens", "k_proj"]),
    ),
    "dora-gpt2": ("gpt2", peft.LoraConfig(r=5, use_dora=True, target_modules=["c_proj", "c_attn"])),
    "saved-modules": (
        "llama",
        peft.LoraConfig(
            r=2,
            target_modules=["q_proj", "v_proj"],
            alpha_pattern={r"layers\.\d+\.self_attn\.v_proj": 3},
            modules_to_save=["lm_head"],
        ),
    ),
    "adalora": ("llama", peft.AdaLoraConfig(init_r=3, total_step=9, target_modules=["k_proj"])),
}


def convert(model: Path, architecture: str) -> None:
    conversion, gguf = map(importlib.import_module, ("conversion", "gguf"))
    kind, target = gguf.LlamaFileType.MOSTLY_F16, model.with_suffix(".gguf")
    converter = conversion.get_model_class(architecture)(model, kind, target)
    # The models have no tokenizer, and newer configs keep this share under another name.
    converter.set_vocab = lambda: converter.gguf_writer.add_tokenizer_model("none")
    converter.hparams["rotary_pct"] = 0.25
    converter.write()


def disturb(model: Any) -> Any:
    """Leaves no weight at the 0 or 1 that it starts from, which any order would fit."""
    with torch.no_grad():
        for weight in model.parameters():
            if weight.requires_grad:
                weight += 0.05 * torch.randn_like(weight)
    return model


def save(model: Any, folder: Path) -> None:
    model.save_pretrained(folder)
    for clutter in ("generation_config.json", "README.md"):
        (folder / clutter).unlink(missing_ok=True)


def main(llama_cpp: str, root: Path) -> None:
    sys.path[:0] = [llama_cpp, f"{llama_cpp}/gguf-py"]
    torch.manual_seed(0)
    for family, settings in FAMILIES.items():
        config = transformers.AutoConfig.for_model(family, **SIZES, **settings)
        model = disturb(transformers.AutoModelForCausalLM.from_config(config))
        save(model, root / family)
        convert(root / family, type(model).__name__)
    for kind in ("q8_0", "q4_0"):
        paths = [root / "llama.gguf", root / f"llama-{kind}.gguf"]
        subprocess.run(["llama-quantize", *paths, kind], check=True)
    for name, (family, config) in ADAPTERS.items():
        base = transformers.AutoModelForCausalLM.from_pretrained(root / family)
        model = disturb(peft.get_peft_model(base, config))
        model.peft_config["default"].base_model_name_or_path = None
        save(model, root / name)
        save(model.merge_and_unload(), root / f"{name}-merged")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
