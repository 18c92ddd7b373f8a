"""The peers' side of the benchmarks. Reads one JSON job a line, and prints the seconds it took."""

import contextlib
import csv
import functools
import json
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import torch
import transformers

NAME = "FacebookAI/roberta-base"
EXAMPLES = Path(__file__).parent.parent / "examples/train.csv"
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)


@functools.cache
def pytorch(precision: str) -> torch.nn.Module:
    dtype = getattr(torch, precision)
    return transformers.AutoModel.from_pretrained(NAME, dtype=dtype, add_pooling_layer=False).eval()


@functools.cache
def openvino(precision: str) -> Callable[..., list]:
    sys.modules["openvino_telemetry"] = None  # it and NNCF then report to nobody
    import openvino as ov

    graph = converted("int8" if precision == "int8" else "float32")
    hints = {"float32": "f32", "bfloat16": "bf16"}
    settings = {"INFERENCE_PRECISION_HINT": hints[precision]} if precision in hints else {}
    compiled = ov.compile_model(graph, "CPU", settings)
    return lambda **inputs: compiled({name: values.numpy() for name, values in inputs.items()})


def converted(precision: str) -> Path:
    """OpenVINO's files for the model. They take a minute to make, so its environment keeps them."""
    import openvino as ov

    folder = Path(sys.prefix, f"roberta-base-{precision}-{version('openvino')}")
    if not folder.exists():
        if precision == "int8":
            graph = in_int8(ov.Core().read_model(converted("float32")))
        else:
            texts = ["One essay.", "And a longer one."]
            example = dict(tokenizer(texts, padding=True, return_tensors="pt"))
            shapes = dict.fromkeys(example, (torch.export.Dim.DYNAMIC,) * 2)
            program = torch.export.export(pytorch("float32"), (), example, dynamic_shapes=shapes)
            graph = ov.convert_model(program, input=[[-1, -1]] * len(example))
        draft = Path(tempfile.mkdtemp(dir=sys.prefix))
        ov.save_model(graph, draft / "model.xml", compress_to_fp16=False)
        draft.rename(folder)
    return folder / "model.xml"


def in_int8(graph: object) -> object:
    """OpenVINO's own recipe for a transformer. Only its speed is measured, not its accuracy."""
    import nncf

    with EXAMPLES.open(encoding="utf-8", newline="") as file:
        essays = [row["essay"] for row in csv.DictReader(file)][:16]
    samples = nncf.Dataset([dict(tokenizer(essay, return_tensors="np")) for essay in essays])
    return nncf.quantize(graph, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=16)


@torch.inference_mode()
def encode(essays: list[str], engine: str, precision: str, batch: int, pad_to: int = 0) -> float:
    with torch.inference_mode(False), contextlib.redirect_stdout(sys.stderr):
        model = {"pytorch": pytorch, "openvino": openvino}[engine](precision)
    start = time.perf_counter()
    rows = sorted(tokenizer(essays, truncation=True, max_length=pad_to or 512).input_ids, key=len)
    padding = {"padding": "max_length", "max_length": pad_to} if pad_to else {}
    for first in range(0, len(rows), batch):
        chosen = {"input_ids": rows[first : first + batch]}
        model(**tokenizer.pad(chosen, return_tensors="pt", **padding))[0].mean(1)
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
