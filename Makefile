PYTHON ?= python3
BIN := .venv/bin

.PHONY: benchmark demo test lint format schemas wheel-check

# uv installs in seconds what takes pip minutes.
.venv/ready: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

demo: .venv/ready
	$(BIN)/verdict demo

test: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/ready
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

schemas: .venv/ready
	for file in docs/schemas/*.json; do $(BIN)/verdict schema $$(basename $$file .json) > $$file; done

# The package as users install it, beside its peers. JOBS picks some: make benchmark JOBS="gate import"
benchmark: .venv/ready
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/benchmark
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/benchmark/bin/python \
		--reinstall-package inspect-verdict . multivon-eval==0.20.0
	.venv/benchmark/bin/python -m benchmarks.speed $(JOBS)

# The built wheel, in a clean environment, outside the checkout.
wheel-check: .venv/ready
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	$(BIN)/uv build --quiet --python $(BIN)/python --wheel --out-dir "$$work"; \
	$(BIN)/uv venv --quiet --python $(BIN)/python "$$work/env"; \
	$(BIN)/uv pip install --quiet --python "$$work/env/bin/python" "$$work"/*.whl; \
	cd "$$work" && env/bin/verdict demo
