import importlib
import sys

import pytest
import torch
from torch import nn

import ckptscope
from scenarios import bits_of
from training import Net, lines_in, loss_of, recordings_in

pytestmark = pytest.mark.slow


def test_trainer(tmp_path):
    transformers = pytest.importorskip("transformers")
    from ckptscope_recorder.huggingface import WatchCallback

    def loop(out, callbacks):
        torch.manual_seed(0)
        config = transformers.LlamaConfig(
            vocab_size=32,
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            attention_dropout=0.1,
        )
        model = transformers.LlamaForCausalLM(config)
        tokens = torch.randint(1, 32, (32, 8))
        tokens[18, 3] = 0

        def spoil(_, inputs, output):
            return output * (inputs[0].unsqueeze(-1) - 0.5).sign().sqrt()

        model.model.embed_tokens.register_forward_hook(spoil)
        arguments = transformers.TrainingArguments(
            out,
            max_steps=8,
            per_device_train_batch_size=2,
            gradient_accumulation_steps=2,
            gradient_checkpointing=True,
            train_sampling_strategy="sequential",
            save_steps=2,
            logging_steps=1,
            use_cpu=True,
            report_to=[],
        )
        data = [{"input_ids": row, "labels": row} for row in tokens]
        transformers.Trainer(model, arguments, train_dataset=data, callbacks=callbacks).train()
        return [(out / f"checkpoint-{step}" / "model.safetensors").read_bytes() for step in (4, 8)]

    out = tmp_path / "watched"
    assert loop(out, [WatchCallback(every=2)]) == loop(tmp_path / "plain", [])
    assert list(recordings_in(out)) == ["step_5"]
    assert "model.embed_tokens.sqrt" in str(ckptscope.report(out).verdict)
    assert "layers/max_attention_logit/model.layers.1" in lines_in(out)[1]


@pytest.mark.parametrize("package", ["lightning.pytorch", "pytorch_lightning"])
def test_lightning(tmp_path, monkeypatch, package):
    lightning = pytest.importorskip(package)
    with monkeypatch.context() as patch:
        if package == "pytorch_lightning":
            patch.delitem(sys.modules, "lightning", raising=False)
        callbacks = importlib.reload(importlib.import_module("ckptscope_recorder.lightning"))

    class Task(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = nn.Sequential(Net().stem, nn.Linear(16, 1))

        def training_step(self, batch, index):
            loss = loss_of(self.net(batch), batch[:, :1], "loss" if index == 9 else None)
            self.log("loss", loss, on_epoch=True)
            return {"loss": loss}

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    def loop(out, callbacks):
        torch.manual_seed(0)
        task = Task()
        trainer = lightning.Trainer(
            default_root_dir=out,
            accelerator="cpu",
            precision="bf16-mixed",
            max_epochs=1,
            accumulate_grad_batches=2,
            gradient_clip_val=1,
            log_every_n_steps=1,
            logger=lightning.loggers.CSVLogger(out),
            callbacks=callbacks,
        )
        trainer.fit(task, torch.utils.data.DataLoader(torch.randn(64, 8), batch_size=4))
        log = (out / "lightning_logs" / "version_0" / "metrics.csv").read_text()
        return bits_of(task.state_dict()), log

    watched = loop(tmp_path / "watched", [callbacks.WatchCallback(every=2)])
    assert watched == loop(tmp_path / "plain", [])
    run = tmp_path / "watched" / "lightning_logs" / "version_0"
    assert list(recordings_in(run)) == ["step_5"]
    assert "NaN begins at log" in str(ckptscope.report(run).verdict)
    assert "layers/max_activation/net.1" in lines_in(run)[0]
