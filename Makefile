PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet
# Between them, these call every dependency.
QUICK_TESTS ?= tests/reading tests/features tests/estimators tests/fitted tests/scoring tests/cli \
	tests/learners/test_boosted.py tests/report/test_page.py tests/sql/test_trained.py

.PHONY: demo test test-lowest lint bench

demo: .venv/product
	$(BIN)/forewarn demo

test: .venv/test
	$(BIN)/pytest -q -n 2

# The quick tests, with every dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv/lowest
	NUMBA_CACHE_DIR=$(CURDIR)/$</kernels $</bin/python -m pytest -q -n 2 $(QUICK_TESTS)

lint: .venv/test .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/peers .venv/featuretools
	$(BIN)/python -m benchmarks --featuretools .venv/featuretools/bin/python $(ARGS)

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade 'pip>=25.1'
	$(INSTALL) --editable .
	touch $@

.venv/test: .venv/product
	$(INSTALL) --editable '.[excel,databases]' --group test
	touch $@

.venv/lowest: .venv/product
	$(PYTHON) -m venv --clear --without-pip $@
	sed -n '/^dependencies/,/^databases/p' pyproject.toml | grep -oE '[a-z0-9-]+(\[[a-z]+\])?>=[0-9.]+' | sed 's/>=/==/' > $@/floors.txt
	$(BIN)/python -m pip --python $@ install --quiet --editable . --requirement $@/floors.txt --group test
	touch $@

.venv/engines: .venv/product
	$(INSTALL) --editable '.[cloud]' --group engines
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix .venv azurite
	touch $@

.venv/lint .venv/peers: .venv/product
	$(INSTALL) --group $(@F)
	touch $@

.venv/featuretools .venv/bigquery .venv/snowflake: .venv/product
	$(PYTHON) -m venv --without-pip $@
	$(BIN)/python -m pip --python $@ install --quiet --group $(@F)
	touch $@
