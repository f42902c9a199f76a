PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint bench

demo: .venv/product
	$(BIN)/forewarn demo

test: .venv/test
	$(BIN)/pytest -q -n 2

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

.venv/lint .venv/peers .venv/engines: .venv/product
	$(INSTALL) --group $(@F)
	touch $@

.venv/featuretools: .venv/product
	$(PYTHON) -m venv --without-pip $@
	$(BIN)/python -m pip --python $@ install --quiet --group featuretools
	touch $@
