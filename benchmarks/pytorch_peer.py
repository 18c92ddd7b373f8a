"""PyTorch's side of the benchmarks. Reads one JSON job a line, and prints the seconds it took."""

import contextlib
import functools
import json
import sys
import tempfile
import time

import torch
import transformers

NAME = "FacebookAI/roberta-base"
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)


@functools.cache
def encoder(precision: str) -> torch.nn.Module:
    return transformers.AutoModel.from_pretrained(NAME, dtype=getattr(torch, precision)).eval()


@torch.inference_mode()
def encode(essays: list[str], precision: str, padding: str, batch: int) -> float:
    model, start = encoder(precision), time.perf_counter()
    essays = sorted(essays, key=len)
    for first in range(0, len(essays), batch):
        chosen = essays[first : first + batch]
        inputs = tokenizer(chosen, padding=padding, truncation=True, max_length=200)
        model(**inputs.convert_to_tensors("pt")).last_hidden_state.mean(1)
    return time.perf_counter() - start


def train(essays: list[str], batch: int, top_layers: int | None) -> float:
    """The Trainer's defaults, but for the batch size. The first step is not timed."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(NAME, num_labels=1)
    if top_layers:
        model.roberta.embeddings.requires_grad_(False)
        model.roberta.encoder.layer[:-top_layers].requires_grad_(False)
    ends = []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *_: object, **__: object) -> None:
            ends.append(time.perf_counter())

    rows = [{**tokenizer(essay), "labels": 4.0} for essay in essays]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        settings = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=batch,
            num_train_epochs=1,
            save_strategy="no",
            disable_tqdm=True,
        )
        transformers.Trainer(
            model, settings, train_dataset=rows, processing_class=tokenizer, callbacks=[Clock()]
        ).train()
    return (ends[-1] - ends[0]) / (len(ends) - 1)


for line in sys.stdin:
    job = json.loads(line)
    print({"encode": encode, "train": train}[job.pop("job")](**job), flush=True)
