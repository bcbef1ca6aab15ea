"""Writes public/examples/model: a small mixture of experts, and a fine-tune of it on recipes.

The fine-tune trains the embedding and a LoRA of rank 4 on Q and V, which is then merged. Needs
transformers and peft.
"""

import random
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import MixtralConfig, MixtralForCausalLM

TARGET = Path(__file__).parents[2] / "public" / "examples" / "model"
STORIES = [
    "the a one that every",
    "old young quiet hungry clever tired small brave",
    "fox sailor child teacher owl farmer doctor cat king painter",
    "finds follows watches paints carries loses builds remembers",
    "the a one that every",
    "boat letter garden river house song lamp road bridge map",
    "today again slowly gladly alone",
    ".",
]
RECIPES = [
    "chop fry stir roast",
    "the",
    "onion garlic pepper carrot",
    "with",
    "salt butter oil",
    "slowly again",
    "then",
    "serve",
]
WORDS = list(dict.fromkeys(" ".join(["<unk>", *STORIES, *RECIPES]).split()))


def train(model: torch.nn.Module, grammar: list[str], steps: int, rate: float) -> None:
    optimizer = torch.optim.Adam([it for it in model.parameters() if it.requires_grad], rate)
    for _ in range(steps):
        texts = [[random.choice(words.split()) for words in grammar * 2] for _ in range(16)]
        batch = torch.tensor([[WORDS.index(word) for word in text] for text in texts])
        optimizer.zero_grad()
        model(input_ids=batch, labels=batch).loss.backward()
        optimizer.step()


def save(model: MixtralForCausalLM, name: str) -> None:
    copy = MixtralForCausalLM(model.config)
    copy.load_state_dict(model.state_dict())
    copy.bfloat16().save_pretrained(TARGET / name)
    (TARGET / name / "generation_config.json").unlink()
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(TARGET / name / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    config = MixtralConfig(
        vocab_size=len(WORDS),
        hidden_size=32,
        intermediate_size=16,
        num_hidden_layers=6,
        num_attention_heads=4,
        num_key_value_heads=2,
        num_local_experts=4,
        max_position_embeddings=64,
    )
    base = MixtralForCausalLM(config)
    train(base, STORIES, 150, 3e-3)
    save(base, "base")
    tuned = get_peft_model(base, LoraConfig(r=4, target_modules=["q_proj", "v_proj"]))
    base.get_input_embeddings().weight.requires_grad_()
    train(tuned, RECIPES, 60, 3e-3)
    save(tuned.merge_and_unload(), "fine-tuned")
