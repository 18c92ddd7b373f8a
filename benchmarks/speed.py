"""Every shipped model's speed: beside the peers, through each interface, and from a cold start.

    python benchmarks/speed.py CORPORA [headline|peers|cold|sizes|memory|export ...] [MODEL ...]

Run `make peers` first, on an idle machine. With no part or no model named, it takes them all, but
`headline` takes `fast` and `base`. That part alone needs only a few minutes.
"""

import functools
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, Cost, Peer, cost_of, distinct_texts, seconds, unseen_essays

import wassa_tf
from wassa_tf.models.catalogue import shipped_folders
from wassa_tf.runtime import INT8, choose_precision, start_tensorflow

ESSAYS, TURNS, SINGLE_REQUESTS, MOST_TIMED_WARM = 64, 7, 100, 100
SIZES = (("essays", 1), ("tweets", 100), ("essays", 100), ("documents", 5), ("tweets", 3000))
MIXED = (("essays", 400), ("documents", 20), ("tweets", 300))
HEADLINE_MODELS = ["fast", "base"]
STOCK = "PyTorch, float32, one at a time"

Way = Callable[[list[str]], float]  # the seconds that some texts take


def rates_in_turns(ways: dict[str, Way], essays: list[str]) -> dict[str, np.ndarray]:
    for way in ways.values():
        way(essays[-16:])
    rates = defaultdict(list)
    for turn in range(TURNS):
        for name, way in ways.items():
            rates[name].append(ESSAYS / way(essays[turn * ESSAYS : (turn + 1) * ESSAYS]))
    for name, rate in rates.items():
        print(f"{name:44}{np.median(rate):6.1f} essays/s ({min(rate):.1f} to {max(rate):.1f})")
    return {name: np.array(rate) for name, rate in rates.items()}


def library(model: str, precision: str | None = None) -> Way:
    return functools.partial(seconds, wassa_tf.load(model, precision).predict)


def exported(model: str, scratch: Path, precision: str | None = None) -> Way:
    """Unsorted batches of 32, as a server gets them."""
    start_tensorflow()
    import tensorflow as tf

    from wassa_tf.serving.export import export_model

    saved = tf.saved_model.load(str(export_model(wassa_tf.load(model, precision), scratch)))

    def serve(texts: list[str]) -> None:
        for first in range(0, len(texts), 32):
            saved.signatures["serving_default"](essay=tf.constant(texts[first : first + 32]))

    return functools.partial(seconds, serve)


def script(model: str, file: Path, scratch: Path, *options: str, **environment: str) -> Cost:
    command = [ROOT / "predict.py", file, "--model", model, "-o", scratch / "scores.csv"]
    return cost_of(*command, *options, **environment)


def our_encoder(precision: str) -> Way:
    """The peers' work and no more: tokenise, run all twelve layers, and average."""
    start_tensorflow()
    import tensorflow as tf

    from recipes.int8_calibration import calibrate
    from wassa_tf.encoder.cache import rows_of
    from wassa_tf.encoder.configs import Pooling, PreprocessorConfig
    from wassa_tf.encoder.live import LiveEncoders, Need
    from wassa_tf.encoder.pooling import FrozenPool
    from wassa_tf.systems.preprocessor import preprocessor_for

    preprocessor = preprocessor_for(PreprocessorConfig())
    pool = FrozenPool.of(Pooling(), preprocessor.reading, preprocessor.checkpoint)
    int8 = None
    if precision == INT8:
        samples = tf.constant(pd.read_csv(ROOT / "examples/train.csv")["essay"][::4].tolist())
        _, windows = preprocessor.windows(samples, tf.zeros([len(samples), 0]))
        int8 = calibrate(preprocessor.checkpoint, pool.depth, rows_of(windows))
    encoders = LiveEncoders([Need(preprocessor.checkpoint, [pool])], precision, int8)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def encode(texts: tf.Tensor) -> tf.Tensor:
        return preprocessor.read(texts, tf.zeros([tf.size(texts), 0]), encoders, [pool]).features[0]

    return functools.partial(seconds, encode)


def peer_way(peer: Peer, engine: str, precision: str, batch: int) -> Way:
    settings = {"engine": engine, "precision": precision, "batch": batch}
    return lambda texts: peer.seconds("encode", essays=texts, **settings)


def mixed_file(corpora: str, scratch: Path) -> Path:
    texts = [text for kind, count in MIXED for text in distinct_texts(corpora, kind, count)]
    pd.DataFrame({"essay": texts}).to_csv(scratch / "mixed.csv", index=False)
    return scratch / "mixed.csv"


def headline(corpora: str, models: list[str], scratch: Path) -> None:
    """Each model to OpenVINO at its quickest, and the first one's export and first run too."""
    small = models[0]

    def first_run(file: Path) -> Cost:
        return script(small, file, scratch, WASSA_CACHE=tempfile.mkdtemp(dir=scratch))

    starts = [
        (first_run(ROOT / "examples/essays.csv"), cost_of("-c", "import tensorflow"))
        for _ in range(3)
    ]
    mixed = first_run(mixed_file(corpora, scratch))

    peer, floats = Peer(), dict.fromkeys(("float32", choose_precision(None)))
    openvino = {
        f"OpenVINO, {precision}, batches of {batch}": peer_way(peer, "openvino", precision, batch)
        for precision, batch in (*((name, 8) for name in floats), (INT8, 8), (INT8, 1))
    }
    ours = {f"{model}, {wassa_tf.load(model).precision}": library(model) for model in models}
    for precision in floats:
        ours[f"{small}'s export, {precision}"] = exported(small, scratch / precision, precision)
    rates = rates_in_turns(openvino | ours, unseen_essays(corpora))

    quickest = max(openvino, key=lambda name: np.median(rates[name]))
    for name in ours:
        print(f"{name} to {quickest}: {np.median(rates[name] / rates[quickest]):.2f}")
    ratio = np.median([run.seconds / bare.seconds for run, bare in starts])
    print(f"{small}'s first run to a bare import: {ratio:.2f} ({sorted(starts)[1][0]})")
    print(f"{small}'s first run on {sum(count for _, count in MIXED)} mixed texts: {mixed}")


def peers(corpora: str, models: list[str], _: Path) -> None:
    peer, best = Peer(), choose_precision(None)

    their = functools.partial(peer_way, peer)

    def padded(texts: list[str]) -> float:
        # Every padded essay costs the same, so a quarter of them is enough to time.
        settings = {"engine": "pytorch", "precision": "float32", "batch": 16, "pad_to": 200}
        return 4 * peer.seconds("encode", essays=texts[::4], **settings)

    ways = {"PyTorch, float32, padded to 200": padded, STOCK: their("pytorch", "float32", 1)}
    for precision in dict.fromkeys(("float32", best)):
        ways[f"PyTorch, {precision}, sorted"] = their("pytorch", precision, 8)
        ways[f"OpenVINO, {precision}, sorted"] = their("openvino", precision, 8)
        ways[f"our encoder, {precision}"] = our_encoder(precision)
    ways["OpenVINO, int8, sorted"] = their("openvino", INT8, 8)
    ways["our encoder, int8"] = our_encoder(INT8)
    for model in models:
        default = wassa_tf.load(model).precision
        ways |= {f"{model}, {it}": library(model, it) for it in dict.fromkeys((best, default))}
    rates = rates_in_turns(ways, unseen_essays(corpora))

    floats = [f"OpenVINO, {it}, sorted" for it in ("float32", best)]
    quickest = max(floats, key=lambda name: np.median(rates[name]))
    for ours, theirs in (
        ("base, int8", quickest),
        ("base, int8", "OpenVINO, float32, sorted"),
        ("base, int8", "OpenVINO, int8, sorted"),
        ("fast, int8", quickest),
        ("our encoder, int8", quickest),
        ("our encoder, int8", "OpenVINO, int8, sorted"),
        (f"base, {best}", quickest),
        ("our encoder, float32", "OpenVINO, float32, sorted"),
        (f"our encoder, {best}", f"PyTorch, {best}, sorted"),
        ("base, int8", STOCK),
        (f"pvg, {best}", "PyTorch, float32, padded to 200"),
        *((f"multilingual, {it}", f"base, {it}") for it in (best, INT8)),
    ):
        if ours in rates and theirs in rates:
            print(f"{ours} to {theirs}: {np.median(rates[ours] / rates[theirs]):.2f}")


def cold(_: str, models: list[str], scratch: Path) -> None:
    for model in models:  # the first use of int8 rounds the encoder
        script(model, ROOT / "examples/essays.csv", scratch)
    turns = [
        {"import tensorflow": cost_of("-c", "import tensorflow")}
        | {model: script(model, ROOT / "examples/essays.csv", scratch) for model in models}
        for _ in range(3)
    ]
    for name in turns[0]:
        ratio = np.median([it[name].seconds / it["import tensorflow"].seconds for it in turns])
        print(f"{name:20}{sorted(it[name] for it in turns)[1]}, {ratio:.2f} times the import")


def sizes(corpora: str, models: list[str], scratch: Path) -> None:
    best = choose_precision(None)
    for model in models:
        warm = {"library": library(model), "export": exported(model, scratch / model, best)}
        for way in warm.values():
            way(distinct_texts(corpora, "essays", 8, seed=1))
        for kind, count in SIZES:
            texts = distinct_texts(corpora, kind, count)
            pd.DataFrame({"essay": texts}).to_csv(scratch / "texts.csv", index=False)
            # The script is the library after a cold start, which a large file hardly feels.
            ways = warm if count <= MOST_TIMED_WARM else {}
            times = "".join(f"{name} {way(texts):.2f} s, " for name, way in ways.items())
            whole = script(model, scratch / "texts.csv", scratch)
            print(f"{model}, {count} {kind}: {times}script {whole}", flush=True)


def memory(corpora: str, models: list[str], scratch: Path) -> None:
    """In int8 on a machine's first run, which rounds the encoder, and in float32."""
    file = mixed_file(corpora, scratch)
    for model in models:
        empty = str(scratch / f"{model}-cache")
        for precision in (INT8, "float32"):
            cost = script(model, file, scratch, "--precision", precision, WASSA_CACHE=empty)
            print(f"{model}, {precision}: {cost}", flush=True)


def export(corpora: str, models: list[str], scratch: Path) -> None:
    """In float32, which is an export's default."""
    essays = unseen_essays(corpora)
    for model in models:
        served = exported(model, scratch / model, "float32")
        rates = rates_in_turns({model: library(model, "float32"), "its export": served}, essays)
        waits = [1000 * served([essay]) for essay in essays[-SINGLE_REQUESTS:]]
        print(f"{np.median(rates['its export'] / rates[model]):.0%} of the library's throughput")
        median, worst = np.percentile(waits, [50, 99])
        print(f"One essay: median {median:.0f} ms, 99th percentile {worst:.0f} ms", flush=True)


if __name__ == "__main__":
    corpora, *named = sys.argv[1:]
    parts = {part.__name__: part for part in (headline, cold, peers, export, sizes, memory)}
    models = [name for name in named if name not in parts]
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in named if name in parts] or parts:
            usual = HEADLINE_MODELS if name == "headline" else list(shipped_folders())
            parts[name](corpora, models or usual, Path(folder))
