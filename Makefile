PYTHON ?= python3
BIN := .venv/bin
PARTS = $(wildcard *.py) py.typed domain ports adapters application games config

.PHONY: play test lint types

play: .venv/runtime
	$(BIN)/warcoach play $(ARGS)

test: .venv/dev
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy names a package after its folder, so it runs in a view of links called warcoach.
types: .venv/dev
	rm -rf .typed && mkdir -p .typed/warcoach
	cd .typed/warcoach && ln -s $(addprefix ../../,$(PARTS)) . \
	  && ../../$(BIN)/mypy --strict --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache .

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@
