"""Writes test/fixtures/architectures.json: small models of each family, and how data flows in them.

Each model is run once, and every value is followed from weight to weight. Needs transformers, timm
and torchvision.
"""

import json
import re
import tempfile
from pathlib import Path

import timm
import torch
import torchvision
import transformers
from safetensors import safe_open
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# These are drawn as the attention's own weights, and not as a step on the way to it.
UNFOLLOWED = re.compile(r"relative_attention_bias|sinks")


def module_of(name):
    return re.sub(r"[._](weight|bias)$", "", name)


class Flow(TorchDispatchMode):
    """Records which modules' results reach which modules, with no other weights between."""

    def __init__(self, model, inputs):
        super().__init__()
        self.edges = set()
        self.kept = []
        self.weights = {
            id(it): module_of(name)
            for name, it in model.named_parameters()
            if not UNFOLLOWED.search(name)
        }
        self.sources = {id(it): {"input"} for it in inputs}

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if re.search(r"_like|new_", str(func)):
            return result
        read = [id(it) for it in tree_leaves((args, kwargs)) if torch.is_tensor(it)]
        weights = [self.weights[it] for it in read if it in self.weights]
        sources = set().union(*(self.sources.get(it, ()) for it in read))
        is_lookup = "embedding" in str(func)
        for made in filter(torch.is_tensor, tree_leaves(result)):
            self.kept.append(made)
            if weights and not sources and not is_lookup:
                self.weights[id(made)] = weights[-1]
            elif weights:
                self.edges |= {(it, weights[-1]) for it in sources if it != weights[-1]}
                self.sources[id(made)] = {weights[-1]}
            elif sources:
                self.sources[id(made)] = sources
        if "copy_" in str(func) and args[0]._base is not None:
            whole = id(args[0]._base)
            self.sources[whole] = sources | self.sources.get(whole, set())
        return result


def described(model, inputs, config=None, saved=None):
    model.eval()
    with torch.no_grad(), Flow(model, inputs.values()) as flow:
        model(**inputs)
    return {
        "config": config,
        "parameters": sum(it.numel() for it in model.parameters()),
        "tensors": {name: list(it.shape) for name, it in model.named_parameters()},
        "saved": saved,
        "edges": sorted(" ".join(edge) for edge in flow.edges),
    }


def from_hub(kind, head, **settings):
    config = transformers.AutoConfig.for_model(kind, **settings)
    config._attn_implementation = config._experts_implementation = "eager"
    model = getattr(transformers, f"AutoModel{head}").from_config(config)
    inputs = {"input_ids": torch.arange(3, 27)[None]}
    if head == "ForSeq2SeqLM":
        inputs["decoder_input_ids"] = inputs["input_ids"].clone()
    if head == "ForImageClassification":
        inputs = {"pixel_values": torch.randn(1, 3, 32, 32)}
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        stored = json.loads(Path(folder, "config.json").read_text())
        with safe_open(f"{folder}/model.safetensors", "pt") as file:
            saved = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    return described(model, inputs, stored, saved)


SMALL = {
    "vocab_size": 40,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
WIDE = {**SMALL, "intermediate_size": 24}
DECODER = {**WIDE, "num_key_value_heads": 2, "head_dim": 4, "tie_word_embeddings": False}
EXPERTS = {**DECODER, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
LATENT = {
    **WIDE,
    "num_key_value_heads": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 8,
    "n_routed_experts": 4,
    "n_group": 1,
    "topk_group": 1,
    "first_k_dense_replace": 1,
    "kv_lora_rank": 8,
    "q_lora_rank": 8,
}
T5 = {"vocab_size": 40, "d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 2, "num_heads": 4}
RESNET = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [2, 1]}
DENSE = "llama mistral qwen2 qwen3 gemma gemma2 gemma3_text phi phi3 granite smollm3"
CASES = {
    **{kind: (kind, "ForCausalLM", DECODER) for kind in DENSE.split()},
    **{
        kind: (kind, "ForCausalLM", {**EXPERTS, "num_local_experts": 4})
        for kind in ["mixtral", "phimoe", "gpt_oss"]
    },
    **{
        kind: (kind, "ForCausalLM", {**EXPERTS, "num_experts": 4})
        for kind in ["qwen2_moe", "qwen3_moe", "olmoe"]
    },
    "deepseek_v2": ("deepseek_v2", "ForCausalLM", {**LATENT, "q_lora_rank": None}),
    "deepseek_v3": ("deepseek_v3", "ForCausalLM", LATENT),
    "llama classifier": ("llama", "ForSequenceClassification", DECODER),
    "gpt2": ("gpt2", "ForCausalLM", SMALL),
    "gpt_neox": ("gpt_neox", "ForCausalLM", WIDE),
    "gpt_neox in turn": ("gpt_neox", "ForCausalLM", {**WIDE, "use_parallel_residual": False}),
    **{
        f"{kind} {head}": (kind, head, WIDE)
        for kind in ["bert", "roberta", "distilbert"]
        for head in ["ForMaskedLM", "ForSequenceClassification", "ForTokenClassification"]
    },
    "t5": ("t5", "ForSeq2SeqLM", T5),
    "t5 gated": ("t5", "ForSeq2SeqLM", {**T5, "feed_forward_proj": "gated-gelu"}),
    "vit": ("vit", "ForImageClassification", {**WIDE, "image_size": 32}),
    "resnet": ("resnet", "ForImageClassification", RESNET),
    "resnet basic": ("resnet", "ForImageClassification", {**RESNET, "layer_type": "basic"}),
    # Their names are much like Llama's, and their flow is not.
    **{f"other {kind}": (kind, "ForCausalLM", DECODER) for kind in ["olmo2", "cohere"]},
}

if __name__ == "__main__":
    torch.manual_seed(0)
    torch.backends.mha.set_fastpath_enabled(False)
    image = {"x": torch.randn(1, 3, 32, 32)}
    vit = timm.models.VisionTransformer(32, 16, embed_dim=16, depth=2, num_heads=2)
    models = {
        **{name: from_hub(kind, head, **it) for name, (kind, head, it) in CASES.items()},
        "timm vit": described(vit, image),
        "torchvision vit": described(
            torchvision.models.VisionTransformer(32, 16, 2, 2, 16, 24), image
        ),
        "torchvision resnet": described(torchvision.models.resnet18(), image),
    }
    lines = [
        f"{json.dumps(name)}:{json.dumps(it, separators=(',', ':'))}" for name, it in models.items()
    ]
    target = Path(__file__).parent.parent / "fixtures" / "architectures.json"
    target.write_text("{\n" + ",\n".join(lines) + "\n}\n")
