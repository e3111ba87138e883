# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/has-product
	$(BIN)/ctxverify demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto --steps proofs/ --steps-strict

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site is written to build/site. A broken link or docstring is an error.
docs: .venv/has-docs
	$(BIN)/mkdocs build --strict

# ONLY="lp l1" picks benchmarks. docs/speed.md says how to get the peers.
bench: .venv/has-test
	$(BIN)/python -m benchmarks $(ONLY)

.venv/has-product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/has-test .venv/has-lint .venv/has-docs: .venv/has-%: .venv/has-product
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
