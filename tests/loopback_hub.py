"""As much of the Hub's HTTP interface as pushing and loading a model need, on a loopback port."""

import base64
import hashlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

TOKEN = "hf_loopback"


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        """For a process whose Hub client talks to this server alone, with an empty cache."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "PYTHONPATH"))}
        ours = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1"}
        return {**kept, **ours, "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def route(self):
        path = unquote(urlparse(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)(?:/([^/]+)(?:/(.*))?)?)?", path)
        name, action, revision, file = match.groups() if match else [None] * 4
        repository = self.server.repositories.get(name)
        if repository is None or (repository.private and self.headers.get("Authorization") != f"Bearer {TOKEN}"):
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        commit = revision if revision in repository.commits else repository.head
        files = repository.commits[commit]
        if action == "preupload":
            listed = json.loads(body)["files"]
            return self.reply(
                {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in listed]}
            )
        if action == "commit":
            return self.commit(name, repository, body)
        if action == "tree" and not file:
            return self.reply([{"type": "file", "path": p, "size": len(c), "oid": _hash(c)} for p, c in files.items()])
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in files]
            return self.reply({"id": name, "sha": commit, "private": repository.private, "siblings": siblings})
        if action == "resolve" and file in files:
            return self.reply(files[file], ETag=f'"{_hash(files[file])}"', X_Repo_Commit=commit)
        return self.reply({"error": "Entry not found"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_GET = do_HEAD = do_POST = route

    def create(self, request):
        name = f"{request.get('organization') or 'someone'}/{request['name']}"
        status = 409 if name in self.server.repositories else 200
        private = bool(request.get("private")) or request.get("visibility") == "private"
        self.server.repositories.setdefault(name, Repository(private))
        self.reply({"url": f"{self.server.url}/{name}"}, status)

    def commit(self, name, repository, body):
        files = dict(repository.files)
        for operation in map(json.loads, body.splitlines()):
            if operation["key"] == "file":
                files[operation["value"]["path"]] = base64.b64decode(operation["value"]["content"])
            elif operation["key"] == "deletedFile":
                del files[operation["value"]["path"]]
        repository.commits[commit := _hash(body + repository.head.encode())] = files
        self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{commit}", "commitOid": commit})


def _hash(content):
    return hashlib.sha1(content).hexdigest()
