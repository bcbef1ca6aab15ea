"""Writes each save of a Trainer that keeps three, and whose rate is raised at step 105."""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import torch
import transformers

SAVES = Path(sys.argv[1]).resolve()


class Spoil(transformers.TrainerCallback):
    def on_step_end(self, args, state, control, lr_scheduler, **_):
        if state.global_step == 105:
            lr_scheduler.base_lrs = [400 * rate for rate in lr_scheduler.base_lrs]
        control.should_training_stop = state.global_step == 160

    def on_save(self, args, state, control, **_):
        name = f"checkpoint-{state.global_step}"
        if state.global_step >= 60:
            shutil.copytree(Path(args.output_dir, name), SAVES / name)


torch.manual_seed(0)
config = transformers.LlamaConfig(
    hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2, vocab_size=40
)
text = (torch.randint(40, (2048, 1)) + torch.arange(16) * torch.randint(1, 4, (2048, 1))) % 40
with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    arguments = transformers.TrainingArguments(
        output_dir="run",
        max_steps=400,
        learning_rate=5e-3,
        lr_scheduler_type="constant",
        logging_steps=5,
        save_steps=20,
        save_total_limit=3,
        save_only_model=True,
        use_cpu=True,
        report_to=[],
    )
    transformers.Trainer(
        transformers.LlamaForCausalLM(config),
        arguments,
        train_dataset=torch.utils.data.StackDataset(input_ids=text, labels=text),
        data_collator=torch.utils.data.default_collate,
        callbacks=[Spoil()],
    ).train()
