"""`neighbor-tagger serve` in a process of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager

import httpx


@contextmanager
def serving(folder, *options, **environment):
    """A client for the server, which is its `process`."""
    command = [sys.executable, "-m", "neighbor_tagger", "serve", folder, "--port", 0, *options]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True, **environment) as process:
        try:
            line = next((line for line in process.stderr if "http://" in line or "error" in line), "")
            assert line.startswith("Serving"), line
            with httpx.Client(base_url=re.search(r"http://\S+", line).group(), trust_env=False, timeout=60) as client:
                client.process, client.url = process, str(client.base_url)
                yield client
        finally:
            process.kill()
