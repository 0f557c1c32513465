"""The script's flags → examples, from files or from a `datasets` data set."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from datasets import load_dataset

from ..examples_neighbor_tagger import Example
from ..formats.reading import SUFFIXES, read_examples
from ..formats.texts import read_texts
from ..rows_neighbor_tagger import WORD_KEYS, logger
from ..values_neighbor_tagger import check_number
from .arguments import DataArguments, ModelArguments

_LIMITS = {"train": "max_train_samples", "validation": "max_eval_samples", "test": "max_predict_samples"}


class Splits:
    """Reads "train", "validation", "test" and "memory". A file takes the place of the data set's split."""

    def __init__(self, data: DataArguments, model: ModelArguments) -> None:
        self.data, self.hub_options = data, {"cache_dir": model.cache_dir, "token": model.token}

    @cached_property
    def _dataset(self) -> Any:
        name, config = self.data.dataset_name, self.data.dataset_config_name
        return load_dataset(name, config, **self.hub_options) if name else {}

    def has(self, split: str) -> bool:
        return bool(getattr(self.data, f"{split}_file")) or (split != "memory" and split in self._dataset)

    def _limit(self, split: str) -> int | None:
        limit = getattr(self.data, _LIMITS[split]) if split in _LIMITS else None
        check_number(_LIMITS.get(split, ""), 1 if limit is None else limit, 1, whole=True)
        return limit

    def _rows(self, split: str) -> Any:
        """The data set's split, with its words under the name that the readers look for."""
        if split not in self._dataset:
            found = f"has only the splits {', '.join(self._dataset)}" if self._dataset else "is not given either"
            raise ValueError(f"There is no {split} data: --{split}_file is not given, and --dataset_name {found}.")
        rows = self._dataset[split]
        rows = rows.select(range(min(len(rows), self._limit(split) or len(rows))))
        return self._with_words(rows)

    def _with_words(self, rows: Any) -> Any:
        column = self.data.text_column_name
        if column is None or column in WORD_KEYS:
            return rows
        if column not in rows.column_names:
            raise ValueError(f"There is no column {column!r}. The columns are {', '.join(rows.column_names)}.")
        others = [name for name in rows.column_names if name != column and name in (*WORD_KEYS, "text")]
        name = "text" if isinstance(rows[0][column], str) else "tokens"
        return rows.remove_columns(others).rename_columns({} if name == column else {column: name})

    def _source(self, split: str) -> Any:
        path = getattr(self.data, f"{split}_file")
        if path is None:
            return self._rows(split)
        kind = SUFFIXES.get("." + path.rpartition(".")[2].lower())
        if self.data.text_column_name not in (None, *WORD_KEYS, "text") and kind in ("json", "parquet"):
            return self._with_words(load_dataset(kind, data_files=path, split="train", **self.hub_options))
        return path

    def examples(self, split: str) -> list[Example]:
        data, source = self.data, self._source(split)
        column = data.label_column_name
        if column is None and f"{data.task_name}_tags" in getattr(source, "column_names", ()):
            column = f"{data.task_name}_tags"
        elif column is None and data.task_name != "ner" and str(source).lower().endswith((".json", ".jsonl")):
            fields = next(read_texts(source, encoding=data.encoding)).fields
            column = next((name for name in fields if name == f"{data.task_name}_tags"), None)
        options = {"tag_column": column, "tag_names": data.tag_names, "scheme": data.scheme, "encoding": data.encoding}
        return read_examples(source, **options)[: self._limit(split)]  # type: ignore[arg-type]

    def inputs(self) -> Sequence[Any]:
        """What to predict on: examples or, since test sets often have no tags or only placeholders, their texts."""
        source = self._source("test")
        try:
            return self.examples("test")
        except ValueError as error:
            if isinstance(source, str) and not source.lower().endswith((".json", ".jsonl", ".parquet", ".csv")):
                raise
            logger.warning("The test data is tagged but not scored, since its own tags cannot be read. %s", error)
        if not isinstance(source, str):
            return list(source)
        return [text.item for text in read_texts(source, encoding=self.data.encoding)][: self._limit("test")]
