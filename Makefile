PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps

.PHONY: setup setup-ai demo quick test test-hub lint bench lock

setup: .venv/.installed

.venv/.installed: requirements/main.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Skewlab needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) -r requirements/main.lock
	$(INSTALL) --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@

# The optional %%ai prompts, which take 400 MB more.
setup-ai: setup
	$(INSTALL) -r requirements/ai.lock

demo: setup
	$(BIN)/skewgrade demo

# The tests that start no Java, browser or other Python.
quick: setup
	$(BIN)/pytest -n auto --dist loadfile --quick -q --ignore tests/skewgrade/sandbox

test: setup
	$(BIN)/pytest -n auto --dist loadfile

# As root: makes Unix accounts, and removes them again.
test-hub: setup
	$(BIN)/pytest -m hub

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo --no-cache

# otter-grader goes into a folder of its own, so that it cannot change our packages.
bench: setup
	$(INSTALL) --upgrade --target .venv/otter -r requirements/otter.lock
	$(BIN)/python benchmarks/run.py $(ROWS)

# Needs uv. Each extra's lock holds only what main.lock lacks.
COMPILE := uv pip compile --universal --python-version 3.11 --no-header --no-annotate
NOT_IN_MAIN = awk -F== 'NR == FNR {have[$$1]; next} !($$1 in have)' requirements/main.lock -
lock:
	$(COMPILE) pyproject.toml --all-extras -o requirements/ai.lock >/dev/null
	$(COMPILE) pyproject.toml --extra hub --extra cluster --extra dev -c requirements/ai.lock > requirements/main.lock
	$(COMPILE) pyproject.toml --extra ai -c requirements/ai.lock | $(NOT_IN_MAIN) > requirements/ai.new
	mv requirements/ai.new requirements/ai.lock
	echo 'otter-grader>=7' | $(COMPILE) - | $(NOT_IN_MAIN) > requirements/otter.lock
