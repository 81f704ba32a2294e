PYTHON ?= python3
BIN := .venv/bin
PARTS = $(wildcard *.py) py.typed domain ports adapters application games config

.PHONY: play test test-model test-0ad lint types

play: .venv/runtime
	$(BIN)/warcoach play $(ARGS)

test: .venv/dev
	$(BIN)/pytest -n auto $(ARGS)

# Needs a model server: make test-model URL=http://127.0.0.1:1234/v1 ARGS="--model qwen3"
test-model: .venv/runtime
	$(BIN)/python benchmarks/real_model.py $(if $(URL),--base-url "$(URL)") $(ARGS)

# Needs 0 A.D. installed; see docs/0ad.md.
test-0ad: .venv/dev
	$(BIN)/pytest tests/zeroad/real_engine.py $(ARGS)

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
