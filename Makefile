PYTHON ?= python3
BIN := .venv/bin
# The tested torch release. Install another into .venv afterwards if you need one.
TORCH ?= torch==2.13.0

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/neighbor-tagger demo

test: .venv/installed
	$(BIN)/pytest

# mypy needs the repository root, which is the package, under the package's name.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	d=$$(mktemp -d) && ln -s "$(CURDIR)" "$$d/neighbor_tagger" && cd "$$d" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml" --cache-dir "$(CURDIR)/.mypy_cache" -p neighbor_tagger; \
	status=$$?; rm -rf "$$d"; exit $$status

.venv/installed: setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
