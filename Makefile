PYTHON ?= python3
BIN := .venv/bin
PARTS = $(wildcard *.py) py.typed domain ports adapters application games config

.PHONY: play test test-model test-0ad test-windows lint types

# An ordinary bot with the playbook that it learned, on a seed that it loses alone.
DEMO = --bot examples/ordinary/orc_bot.py --contract examples/ordinary/orc_learned.toml \
  --race orc --enemy-race human --opponent level-4 --seed 2

play: .venv/runtime
	$(BIN)/warcoach play $(or $(ARGS),$(DEMO))

# Many tests start a Python, which would compile everything again if it could not write bytecode.
test: .venv/tests
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist loadfile $(ARGS)

# Needs a model server: make test-model URL=http://127.0.0.1:1234/v1 ARGS="--model qwen3"
test-model: .venv/runtime
	$(BIN)/python benchmarks/real_model.py $(if $(URL),--base-url "$(URL)") $(ARGS)

# Needs 0 A.D. installed; see docs/games.md#0-ad.
test-0ad: .venv/tests
	$(BIN)/pytest tests/zeroad/real_engine.py $(ARGS)

# Needs a Windows Python, real or under Wine, into which it installs the wheel:
#   make test-windows WINDOWS_PYTHON="wine python.exe"
WINDOWS_INSTALL ?= $(WINDOWS_PYTHON) -m pip install --quiet
test-windows: .venv/dev
	$(if $(WINDOWS_PYTHON),,$(error name a Windows Python, as in WINDOWS_PYTHON="wine python.exe"))
	rm -rf dist && $(BIN)/python -m build --outdir dist . >/dev/null
	$(WINDOWS_INSTALL) --force-reinstall dist/*.whl hypothesis orjson psutil pytest websockets
	$(WINDOWS_PYTHON) tests/run_installed.py $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy names a package after its folder, so it runs in a view of links called warcoach.
types: .venv/dev
	rm -rf .typed && mkdir -p .typed/warcoach
	cd .typed/warcoach && ln -s $(addprefix ../../,$(PARTS)) . \
	  && for system in linux win32; do \
	    ../../$(BIN)/mypy --strict --platform $$system --config-file ../../pyproject.toml \
	      --cache-dir ../../.mypy_cache/$$system . || exit 1; \
	  done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/tests .venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -e ".[$(@F)]"
	touch $@
