"""A model's folder. Files are named by their content, and `manifest.json`, which lists them, is replaced last."""

import copy
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from filelock import BaseFileLock, FileLock
from safetensors import SafetensorError, safe_open
from torch import Tensor
from transformers.dynamic_module_utils import get_relative_import_files
from transformers.utils import cached_file, extract_commit_hash

from .card_neighbor_tagger import updated_card
from .configuration_neighbor_tagger import DECODE_OPTIONS, NeighborTaggerConfig
from .fingerprint_neighbor_tagger import checksum
from .memory_neighbor_tagger import Memory, digest
from .processing_neighbor_tagger import Processor
from .shards_neighbor_tagger import Shard

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
INDUCED = "induced.safetensors"  # the one file of a tagger from `induce`
CONTENT_FILE = re.compile(
    r"(encoder|similarity|tokenizer|backend|examples|vectors)-[0-9a-f]{16}\.(json|safetensors|onnx)"
)
HUB_OPTIONS = ("revision", "token", "cache_dir", "subfolder", "local_files_only", "force_download", "proxies")
_PARTIAL = ".neighbor-tagger.partial"
_LOCK = ".neighbor-tagger.lock"
_REWRITTEN = b"# neighbor-tagger rewrites this file on every save. To keep changes of your own, delete this line."
_ATTEMPTS = 5  # to read a folder that others keep saving to


@dataclass(frozen=True)
class Contents:
    """All that a folder holds. `weights` has the tensors of each part of the model, by the part's name.

    `graphs` has the ONNX graph, if there is one, by what it was made from.
    """

    config: dict[str, Any]
    weights: dict[str, dict[str, Tensor]]
    processor: Processor
    memory: Memory
    graphs: dict[str, bytes]


@dataclass(frozen=True)
class Visit:
    """A folder as a model last read or wrote it: the manifest, and the size and time of each file."""

    manifest: bytes = b""
    stamps: dict[str, tuple[int, int] | None] = field(default_factory=dict)


def lock(folder: Path, must_be_model: bool = False) -> BaseFileLock:
    """The lock that writers of `folder` hold. Readers need none."""
    if must_be_model and not (folder / MANIFEST).is_file():
        raise _not_a_model(str(folder))
    return FileLock(folder.resolve() / _LOCK, is_singleton=True)


def _not_a_model(name: str) -> OSError:
    if os.path.isfile(os.path.join(name, INDUCED)):
        return OSError(f"{name} holds an induced tagger, which only tags and is evaluated. See `induce --memory`.")
    if os.path.isdir(name):
        problem = f"{name} is not a neighbor-tagger model: it has no {MANIFEST}"
    else:
        problem = f"There is no model folder {name}" + (", and no such model on the Hub" * _is_repository(name))
    return FileNotFoundError(f"{problem}. Make one with `neighbor-tagger build`, or from_encoder in Python.")


def _is_repository(name: str) -> bool:
    return not os.path.exists(name) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) is not None


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def _replace(path: Path, write: Callable[[Path], object]) -> None:
    draft = path.with_name(_PARTIAL)
    draft.unlink(missing_ok=True)
    draft.touch()
    mode = draft.stat().st_mode
    try:
        write(draft)
        draft.chmod(mode)  # safetensors writes files that only their owner can read
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _replace_bytes(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        _replace(path, lambda draft: draft.write_bytes(content))


def _replace_unless_edited(path: Path, content: bytes) -> None:
    """For a file that users may have of their own. Ours say in their first line that they are rewritten."""
    if not path.is_file() or path.read_bytes().startswith(_REWRITTEN):
        _replace_bytes(path, content)


def _requirements(backend: str) -> bytes:
    """What a Hub endpoint must install, beside the torch and transformers that it has."""
    names = [b"faiss-cpu", b"filelock>=3.15", *([b"onnx", b"onnxruntime"] if backend in ("onnx", "int8") else [])]
    return b"\n".join([_REWRITTEN, *names, b""])


def _sync_names(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _as_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, sort_keys=True) + "\n").encode()


def save(folder: Path, contents: Contents, card: str, visit: Visit | None) -> Visit:
    """Write `contents` whole or not at all. `visit` is this model's last one to `folder`, if it made any."""
    folder.mkdir(parents=True, exist_ok=True)
    with lock(folder):
        check_target(folder, visit)
        files = _Writer(folder, visit or Visit())
        settings = {
            key: value for key, value in contents.config.items() if key not in ("id2label", "label2id", "saved_as")
        }
        config = {**contents.config, "saved_as": digest(_as_json(settings))}
        tokenizer = contents.processor.tokenizer_json.encode()
        manifest = _as_json(
            {
                "format_version": FORMAT_VERSION,
                "config": config,
                "weights": {part: files.add_weights(part, tensors) for part, tensors in contents.weights.items()},
                "tokenizer": files.add_bytes("tokenizer", "json", lambda: tokenizer),
                "special_tokens": contents.processor.special_tokens,
                "graphs": {
                    key: files.add_bytes("backend", "onnx", graph.__bytes__) for key, graph in contents.graphs.items()
                },
                "encoded_with": contents.memory.encoded_with,
                "shards": [files.add_shard(shard) for shard in contents.memory.shards],
            }
        )
        modeling = Path(__file__).with_name("modeling_neighbor_tagger.py")
        for code in sorted({modeling, *map(Path, get_relative_import_files(modeling))}):
            (_replace_unless_edited if code.name == "handler.py" else _replace_bytes)(
                folder / code.name, code.read_bytes()
            )
        _replace_unless_edited(folder / "requirements.txt", _requirements(config["backend"]))
        # For other programs, such as AutoTokenizer; the model itself reads the copy that the manifest names.
        _replace_bytes(folder / "tokenizer.json", tokenizer)
        tokenizer_config = {"tokenizer_class": "PreTrainedTokenizerFast", **contents.processor.special_tokens}
        _replace_bytes(folder / "tokenizer_config.json", _as_json(tokenizer_config))
        readme = folder / "README.md"
        _replace_bytes(readme, updated_card(readme.read_bytes() if readme.is_file() else b"", card))
        _replace_bytes(folder / "config.json", _as_json(config))
        _sync_names(folder)
        _replace_bytes(folder / MANIFEST, manifest)
        _sync_names(folder)
        for path in folder.iterdir():
            if CONTENT_FILE.fullmatch(path.name) and path.name not in files.stamps:
                with suppress(PermissionError):  # Windows, while another process maps the file
                    path.unlink()
        return Visit(manifest, files.stamps)


def check_target(folder: Path, visit: Visit | None) -> None:
    """Refuse a folder in which saving would replace what is not this model's."""
    manifest, config = folder / MANIFEST, folder / "config.json"
    if (folder / INDUCED).exists():
        raise FileExistsError(f"{folder} holds an induced tagger. Use another folder.")
    for path, mark in ((manifest, b'"encoded_with"'), (config, b'"neighbor-tagger"')):
        if path.is_file() and mark not in path.read_bytes():
            raise FileExistsError(f"{path} belongs to something else, and saving would replace it. Use another folder.")
    if visit is not None and manifest.is_file() and manifest.read_bytes() != visit.manifest:
        raise FileExistsError(
            f"{folder} has changed since this model last read or wrote it, and saving would undo that change. "
            "Save to another folder, or edit within `with BertForNeighborTokenCopy.editing(folder) as model:`."
        )


class _Writer:
    """Writes content files, except those that stand untouched since the last visit."""

    def __init__(self, folder: Path, visit: Visit) -> None:
        self.folder, self.visit = folder, visit
        self.stamps: dict[str, tuple[int, int] | None] = {}

    def _is_there(self, name: str) -> bool:
        stamp = _stamp(self.folder / name)
        return stamp is not None and stamp == self.visit.stamps.get(name)

    def _add(self, name: str, write: Callable[[Path], object]) -> str:
        if not self._is_there(name):
            _replace(self.folder / name, write)
        self.stamps[name] = _stamp(self.folder / name)
        return name

    def add_bytes(self, kind: str, suffix: str, dump: Callable[[], bytes], name: str | None = None) -> str:
        content = b"" if name and self._is_there(name) else dump()
        name = name or f"{kind}-{digest(content)}.{suffix}"
        return self._add(name, lambda path: path.write_bytes(content))

    def add_weights(self, part: str, tensors: Mapping[str, Tensor]) -> str:
        total = checksum(tensors)

        def write(path: Path) -> None:
            dense = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
            safetensors.torch.save_file(dense, path, metadata={"format": "pt", "checksum": total})

        return self._add(f"{part}-{total}.safetensors", write)

    def add_shard(self, shard: Shard) -> dict[str, str]:
        for kind, suffix, dump in (
            ("examples", "json", lambda: shard.lines.tobytes()),
            ("vectors", "safetensors", lambda: safetensors.torch.save(dict(shard.table))),
        ):
            known = shard.files.get(kind)
            shard.files[kind] = self.add_bytes(kind, suffix, dump, known if known and self._is_there(known) else None)
        return dict(shard.files)


def load(name: str, hub_options: Mapping[str, Any]) -> tuple[Contents, Visit]:
    """Read a folder or a Hub repository."""
    for _ in range(_ATTEMPTS):
        reader = _Reader(name, hub_options)
        try:
            return reader.contents(), Visit(reader.manifest, reader.stamps)
        except OSError:
            # A save that ended meanwhile removes the files that this manifest named.
            if _Reader(name, hub_options).manifest == reader.manifest:
                raise
    raise OSError(f"{name} kept changing while it was read. Try again.")


def matching_config(
    contents: Contents, given: NeighborTaggerConfig | None, name: str, hub_options: Mapping[str, Any]
) -> NeighborTaggerConfig:
    """The config to load `contents` with: the caller's or `config.json`, which users may edit, if it is of this save.

    A save that was killed just before its end leaves a `config.json` that is ahead of the manifest.
    """
    written = NeighborTaggerConfig.from_pretrained(name, **hub_options)
    config = copy.deepcopy(written if given is None else given)
    if getattr(config, "saved_as", contents.config["saved_as"]) == contents.config["saved_as"]:
        return config
    overrides = {key: getattr(config, key) for key in DECODE_OPTIONS if getattr(config, key) != getattr(written, key)}
    return NeighborTaggerConfig(**{**contents.config, **overrides})


class _Tensors(Mapping[str, Tensor]):
    """Those of a file, mapped into memory and not read. They stay whole if a save removes the file."""

    def __init__(self, path: Path) -> None:
        file = safe_open(path, "pt")
        self.metadata: dict[str, str] = file.metadata() or {}
        self._names, self._get = file.keys(), cache(file.get_tensor)

    def __getitem__(self, name: str) -> Tensor:
        if name not in self:
            raise KeyError(name)
        return self._get(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[type[dict[str, Tensor]], tuple[dict[str, Tensor]]]:
        return dict, (dict(self),)


class _Reader:
    def __init__(self, name: str, hub_options: Mapping[str, Any]) -> None:
        self.name, self.options = name, dict(hub_options)
        self.stamps: dict[str, tuple[int, int] | None] = {}
        self._folder = Path(name, self.options.get("subfolder") or "") if os.path.isdir(name) else None
        path = self._find(MANIFEST) if self._folder or _is_repository(name) else None
        if path is None:
            raise _not_a_model(name)
        self.manifest = path.read_bytes()
        if self._folder is None:  # every other file comes from the same commit
            self.options["revision"] = extract_commit_hash(str(path), None) or self.options.get("revision")

    def _find(self, file: str) -> Path | None:
        if self._folder is not None:
            return path if (path := self._folder / file).is_file() else None
        found = cached_file(self.name, file, _raise_exceptions_for_missing_entries=False, **self.options)
        return None if found is None else Path(found)

    def _damaged(self, file: str, problem: str) -> OSError:
        return OSError(
            f"The model {self.name} is damaged: {file} {problem}. Restore it from a copy, or build it again."
        )

    def _path(self, file: str) -> Path:
        if not CONTENT_FILE.fullmatch(file):
            raise self._damaged(MANIFEST, f"names the file {file!r}")
        path = self._find(file)
        if path is None:
            raise self._damaged(file, "is missing")
        self.stamps[file] = _stamp(path)
        return path

    def _bytes(self, file: str) -> bytes:
        return self._checked(file, self._path(file).read_bytes())

    def _checked(self, file: str, content: Any) -> Any:
        if digest(content) not in file:
            raise self._damaged(file, "does not match its checksum")
        return content

    def _tensors(self, file: str) -> _Tensors:
        try:
            return _Tensors(self._path(file))
        except SafetensorError as error:
            raise self._damaged(file, f"cannot be read ({error})") from None

    def _shard(self, files: dict[str, str]) -> Shard:
        """A compact one stays mapped. Its examples are checked when first read, and its table is not."""
        examples, table = files["examples"], self._tensors(files["vectors"])
        if "cell_keys" not in table:
            lines = np.frombuffer(self._bytes(examples), np.uint8)
            return Shard(lines, safetensors.torch.load(self._bytes(files["vectors"])), files)
        path = self._path(examples)
        mapped = torch.from_file(str(path), shared=False, size=path.stat().st_size, dtype=torch.uint8)
        return Shard(mapped.numpy(), table, files, partial(self._checked, examples))

    def _weights(self, file: str) -> dict[str, Tensor]:
        """Weights that another program wrote carry no checksum. They load, and the memory is encoded again."""
        tensors = self._tensors(file)
        if "checksum" in tensors.metadata and tensors.metadata["checksum"] != checksum(tensors):
            raise self._damaged(file, "does not match its checksum")
        return dict(tensors)

    def contents(self) -> Contents:
        try:
            manifest = json.loads(self.manifest)
            if manifest["format_version"] > FORMAT_VERSION:
                raise OSError(
                    f"{self.name} has format version {manifest['format_version']}, and this code reads up to "
                    f"{FORMAT_VERSION}. Upgrade neighbor-tagger."
                )
            shards = tuple(map(self._shard, manifest["shards"]))
            return Contents(
                config={**manifest["config"], "saved_as": manifest["config"]["saved_as"]},
                weights={part: self._weights(file) for part, file in manifest["weights"].items()},
                processor=Processor(self._bytes(manifest["tokenizer"]).decode(), manifest["special_tokens"]),
                memory=Memory(shards, manifest["encoded_with"]),
                graphs={key: self._bytes(file) for key, file in manifest["graphs"].items()},
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._damaged(MANIFEST, f"is not a valid manifest ({type(error).__name__}: {error})") from None
