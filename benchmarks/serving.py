"""The server under load, beside the same model called from Python."""

import http.client
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle
from typing import Any

from data import Bench, print_table, timed

CLIENTS = 32


def _post(connection: http.client.HTTPConnection, path: str, body: Any) -> tuple[int, Any]:
    connection.request("POST", path, json.dumps(body))
    reply = connection.getresponse()
    return reply.status, json.loads(reply.read())


def _load(address: str, texts: list[str], seconds: float, with_edits: bool) -> tuple[float, Counter[str]]:
    """Words a second, and the replies by kind. An edit gives two texts one label, and every request asks for both."""
    pair, turns, end = ["Zork", "Quux"] * with_edits, cycle(texts), time.monotonic() + seconds

    def client() -> Counter[str]:
        connection, seen = http.client.HTTPConnection(address), Counter[str]()
        while time.monotonic() < end:
            text = next(turns)
            status, reply = _post(connection, "/", {"inputs": [text, *pair]})
            is_torn = status == 200 and len({spans[0]["entity_group"] for spans in reply[1:]}) > 1
            seen.update({"half-edited" if is_torn else str(status): 1, "words": len(text.split())})
        return seen

    def edit(number: int) -> str:
        examples = [{"tokens": [word], "tags": [("B-PER", "B-ORG")[number % 2]]} for word in pair]
        return f"edit {_post(http.client.HTTPConnection(address), '/examples', {'examples': examples})[0]}"

    start, total, numbers = time.monotonic(), Counter([edit(0)] if with_edits else []), count(1)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client) for _ in range(CLIENTS)]
        while with_edits and time.monotonic() < end:
            total[edit(next(numbers))] += 1
    total += sum((one.result() for one in clients), Counter())
    return total.pop("words") / (time.monotonic() - start), total


def server(bench: Bench) -> None:
    """The CoNLL memory, and one dev sentence in each request. The clients share the machine."""
    model, texts = bench.conll_model(), [example.text for example in bench.read("conll2003/dev.txt")[::8]]
    folder = shutil.copytree(bench.output / "conll-model", bench.output / "served", dirs_exist_ok=True)
    command = [sys.executable, "-m", "neighbor_tagger", "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            [address] = next(found for line in process.stderr or () if (found := re.findall(r"http://(\S+)", line)))
            model.tag(texts[:9])
            batch = sum(len(text.split()) for text in texts) / timed(partial(model.tag, texts))[1]
            rate, _ = _load(address, texts, 15, with_edits=False)
            connection = http.client.HTTPConnection(address)
            calls = (model.tag, lambda text: _post(connection, "/", {"inputs": text}))
            python, served = (
                1000 * statistics.median(timed(partial(call, t))[1] for t in texts[::4]) for call in calls
            )
            edited, replies = _load(address, texts, 60, with_edits=True)
        finally:
            process.kill()
    shutil.rmtree(folder)
    rows = [
        ["words a second", batch, rate, f"{rate / batch:.2f}"],
        ["one request, ms", python, served, f"{served / python:.2f}"],
    ]
    print_table(["", "Python", "server", "ratio"], rows)
    print(f"With edits for a minute: {edited:.0f} words a second, and the replies {dict(replies)}\n")


PARTS = (server,)
