PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: serve test lint bench evidence generated pins

serve: $(VENV)/runtime.installed
	$(BIN)/riskbound serve

# Tests start many interpreters, and without a bytecode cache each one compiles all its imports.
# There is one worker per core, so further BLAS threads would only compete with them.
# Each file runs on one worker, so that its fixtures, such as Spark, start once.
test: $(VENV)/dev.installed
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: $(VENV)/dev.installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/bench.installed
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.tightness
	$(BIN)/python -m benchmarks.survey
	$(BIN)/python -m benchmarks.metrics
	$(BIN)/python -m benchmarks.race
	$(BIN)/python -m benchmarks.decisions

evidence: $(VENV)/runtime.installed
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.planning

generated: $(VENV)/dev.installed
	$(BIN)/python tools/write_generated.py

# Needs uv. Each file keeps its pins unless UPGRADE=--upgrade is given.
COMPILE = uv pip compile -q pyproject.toml --universal --python-version 3.15 --no-header --no-annotate $(UPGRADE)
pins:
	$(COMPILE) -o requirements/runtime.txt
	$(COMPILE) -c requirements/runtime.txt --group dev -o requirements/dev.txt
	$(COMPILE) -c requirements/dev.txt --extra spark --group spark -o requirements/spark.txt
	$(COMPILE) -c requirements/dev.txt --group bench -o requirements/bench.txt

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --ignore-scripts

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
