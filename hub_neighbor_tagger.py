"""Pushing a model to the Hugging Face Hub. Its files hold the user's sentences, so it is private unless told."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

from .storage_neighbor_tagger import CONTENT_FILE


def open_repository(repo_id: str, private: bool | None, token: str | bool | None) -> str:
    """Make the repository if need be, and return its full name. A public one needs `private=False`."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
    if private is not False and not api.model_info(repo_id).private:
        raise ValueError(
            f"{repo_id} is public, and a model holds its examples word for word. Nothing was uploaded. Push to a "
            "private repository, or pass private=False (in training: --hub_private_repo false) to publish them."
        )
    return repo_id


def push(
    save: Callable[[Path, str], object],
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    create_pr: bool = False,
) -> Any:
    """Upload what `save(folder, repo_id)` writes in one commit, which also deletes the files of earlier pushes."""
    api, repo_id = HfApi(token=token), open_repository(repo_id, private, token)
    if revision is not None and not revision.startswith("refs/pr/"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    uploaded = api.list_repo_files(repo_id, revision=revision)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "model")
        folder.mkdir()
        if "README.md" in uploaded:
            card = api.hf_hub_download(repo_id, "README.md", revision=revision, cache_dir=Path(temporary, "cache"))
            (folder / "README.md").write_bytes(Path(card).read_bytes())
        save(folder, repo_id)
        names = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
        stale = [name for name in uploaded if CONTENT_FILE.fullmatch(name) and name not in names]
        return api.create_commit(
            repo_id,
            [*(CommitOperationAdd(name, folder / name) for name in names), *map(CommitOperationDelete, stale)],
            commit_message=commit_message or "Upload model",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        )
