"""Speed beside each peer, with the CoNLL memory: short sentences, long documents and single requests."""

import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import peers
import torch
from classifier import Classifier
from data import DEFAULT_ENCODER, Bench, f1, plot, print_table, timed
from paper import trained
from tagging import natural_text, tag_file

from neighbor_tagger import BertForNeighborTokenCopy, NeighborTaggerPipeline
from neighbor_tagger.linear_neighbor_tagger import use_fast_linear

FAST = {"layers": [5], "exact_up_to": 0, "num_neighbors": 10}
ROUNDS = 3
INT8_ROUNDS = 9  # these contenders are close, and quick to time
IN_INT8 = ("ONNX Runtime, int8", "the same, a batch per thread", "`tag`, int8", "the fast recipe")
Tag = Callable[[Sequence[str]], Any]


def fast_model(bench: Bench) -> BertForNeighborTokenCopy:
    """The fast recipe of docs/speed.md."""

    def build() -> BertForNeighborTokenCopy:
        model = trained(bench, "trained-fast", "ner", {"encoder": DEFAULT_ENCODER, **FAST}, num_train_epochs=2)
        model.config.backend = "int8"
        return model

    return bench.kept("conll-fast", build)


def _best_batch(tag: peers.Tag, texts: Sequence[str]) -> Tag:
    tag(texts[:2], 2)
    best = min((2, 4, 8, 16, 32), key=lambda size: timed(partial(tag, texts, size))[1])
    return lambda texts: tag(texts, best)


def _median_seconds(contenders: dict[str, Tag], work: Callable[[Tag], object], rounds: int) -> list[float]:
    """They take turns."""
    times = [[timed(partial(work, tag))[1] for tag in contenders.values()] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def speed(bench: Bench) -> None:
    dev, threads = bench.read("conll2003/dev.txt"), torch.get_num_threads()
    texts = [natural_text([example])["text"] for example in dev]
    short, lone = texts[::8], texts[3::80]
    long = [natural_text(dev[start : start + 100])["text"] for start in (1000, 2000)]
    onnx = partial(peers.in_onnx, DEFAULT_ENCODER, bench.output)
    plain, same_kernels, int8 = Classifier(DEFAULT_ENCODER), Classifier(DEFAULT_ENCODER), onnx(True, threads)
    use_fast_linear(same_kernels.model)
    others = {
        "transformers pipeline": peers.stock_pipeline(plain),
        "torch, sorted batches": peers.sorted_run(plain),
        "the same, on oneDNN": peers.sorted_run(same_kernels),
        "ONNX Runtime": peers.sorted_run(onnx(False, threads)),
        "ONNX Runtime, int8": peers.sorted_run(int8),
        "the same, a batch per thread": peers.sorted_run(onnx(True, 1), threads),
    }
    models = {
        "`tag`": bench.conll_model(),
        "`tag`, int8": bench.conll_model("int8"),
        "the fast recipe": fast_model(bench),
    }
    exact = bench.once("conll-classifier", lambda: same_kernels.scores(dev))["argmax"]
    rounded = bench.once("conll-classifier-int8", lambda: int8.scores(dev))["argmax"]
    scores = dict(zip(others, [exact] * 4 + [rounded] * 2, strict=True))
    scores |= {name: bench.once(f"conll-f1-{name}", partial(f1, model, dev)) for name, model in models.items()}

    default = models["`tag`"]
    contenders: dict[str, Tag] = {name: _best_batch(tag, texts[5::40]) for name, tag in others.items()}
    contenders |= {name: model.tag for name, model in models.items()}
    contenders["our pipeline"] = NeighborTaggerPipeline(default, aggregation_strategy="simple")
    contenders["`tag`, dp, with evidence"] = partial(default.tag, decode="dp", explain=True)
    _median_seconds(contenders, lambda tag: (tag(texts[1::40]), tag(texts[:1])), 1)  # builds indexes and sessions

    def median_seconds(work: Callable[[Tag], object]) -> list[float]:
        seconds: dict[str, float] = {}
        for is_int8, rounds in ((False, ROUNDS), (True, INT8_ROUNDS)):
            own = {name: tag for name, tag in contenders.items() if (name in IN_INT8) == is_int8}
            seconds.update(zip(own, _median_seconds(own, work, rounds), strict=True))
        return [seconds[name] for name in contenders]

    def rates(inputs: Sequence[str]) -> list[float]:
        words = sum(len(result.words) for result in models["the fast recipe"].tag(inputs))
        return [words / seconds for seconds in median_seconds(lambda tag: tag(inputs))]

    sentences, documents = rates(short), rates(long)
    requests = median_seconds(lambda tag: [tag([text]) for text in lone])
    print_table(
        ["", "dev F1", "sentences, words/s", "× the pipeline", "documents, words/s", "one request, ms"],
        (
            [
                name,
                f"{scores[name]:.2f}" if name in scores else "",
                round(a),
                f"{a / sentences[0]:.2f}",
                round(b),
                1000 * c / len(lone),
            ]
            for name, a, b, c in zip(contenders, sentences, documents, requests, strict=True)
        ),
    )
    seconds, words = tag_file(bench, "\n".join(texts), "--lines")[0], sum(len(example.words) for example in dev)
    start = tag_file(bench, texts[0])[0]
    rate = words / seconds
    print(f"Command line, all of dev: {rate:.0f} words/s ({rate / sentences[0]:.2f}×), with {start:.1f} s to start.\n")
    with plot(bench, "speed") as [axes]:
        for name, rate in zip(contenders, sentences, strict=True):
            if name in scores:
                axes.scatter(rate, scores[name], marker="o" if name in models else "x", label=name.replace("`", ""))
        axes.set(xlabel="words a second", ylabel="CoNLL dev F1", xlim=(0, None))


def gpu(bench: Bench) -> None:
    """All of CoNLL dev in bfloat16, beside the classifier; and how many tags differ from the CPU's."""
    if not torch.cuda.is_available():
        print("There is no GPU.")
        return
    dev = bench.read("conll2003/dev.txt")
    texts = [natural_text([example])["text"] for example in dev]
    model = BertForNeighborTokenCopy.from_encoder(device="cuda")
    model.add_examples(bench.read("conll2003/train.txt"))
    runs = {"float32": model.tag(dev[::8])}
    exact = [tag for result in model.to("cpu").tag(dev[::8]) for tag in result.tags]
    model.to("cuda").config.backend = "bf16"
    runs["bf16"] = model.tag(dev[::8])
    for name, results in runs.items():
        differing = sum(a != b for a, b in zip((tag for r in results for tag in r.tags), exact, strict=True))
        print(f"{name}: {differing} of {len(exact):,} tags differ from the CPU's")
    peer = Classifier(DEFAULT_ENCODER)
    peer.model.to("cuda", torch.bfloat16)
    contenders: dict[str, Tag] = {
        "transformers pipeline, batches of 64": partial(peers.stock_pipeline(peer), size=64),
        "torch, sorted batches of 256": partial(peers.sorted_run(peer), size=256),
        "`tag`": model.tag,
    }
    words, seconds = (
        sum(len(example.words) for example in dev),
        _median_seconds(contenders, lambda tag: tag(texts), ROUNDS),
    )
    print_table(
        [torch.cuda.get_device_name(), "words a second"],
        ([n, round(words / s)] for n, s in zip(contenders, seconds, strict=True)),
    )


PARTS = (speed, gpu)
