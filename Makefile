PYTHON ?= python3
BIN := .venv/bin
# Two workers with a thread each beat one worker with two: most of the time is Python's.
PYTEST := TF_NUM_INTRAOP_THREADS=1 TF_NUM_INTEROP_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

.PHONY: install demo test quick lint peers

install: .venv/installed

# Without compiled bytecode, importing TensorFlow takes three times as long.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -e '.[all,dev]'
	touch $@

demo: install
	$(BIN)/python predict.py examples/essays.csv

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(PYTEST) --dist loadfile

quick: install
	$(PYTEST) --dist worksteal -m 'not slow'

# What the benchmarks compare against, kept apart so that PyTorch is never a dependency.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet -r benchmarks/peers.txt
