PYTHON ?= python3
BIN := .venv/bin
# Two workers with a thread each beat one worker with two: most of the time is Python's.
ONE_THREAD := TF_NUM_INTRAOP_THREADS=1 TF_NUM_INTEROP_THREADS=1 OMP_NUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/pytest -n 2
QUICK := --dist worksteal -m 'not slow'

.PHONY: install demo test quick lint requirements lowest old-runtime r models peers

install: .venv/installed

# Without compiled bytecode, importing TensorFlow takes three times as long.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -e '.[all,dev]'
	touch $@

demo: install
	$(BIN)/python predict.py examples/essays.csv --model fast

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# By default, files with few tests would go last, and those are the slowest.
test: lint
	$(PYTEST) --dist loadfile --no-loadscope-reorder

quick: install
	$(PYTEST) $(QUICK)

# The only tests that ask a package index: do the requirements resolve on every system?
requirements: install
	$(BIN)/pytest -m index tests/test_requirements.py

# The quick tests, with each package that pyproject.toml names at its floor. PYTHON must be 3.11,
# since the oldest versions have no wheels for a later one.
lowest: install
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --compile-bytecode \
		--resolution lowest-direct -e '.[all,dev]'
	$(ONE_THREAD) .venv-lowest/bin/pytest -n 2 $(QUICK)

# The shipped models' exports, run by a TensorFlow older than the server's. It needs Python 3.11
# or 3.12, Linux and g++.
old-runtime: install
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv-old-runtime
	$(BIN)/uv pip install --quiet --python .venv-old-runtime 'tensorflow==2.19.*'
	LOADER_PYTHON='$(CURDIR)/.venv-old-runtime/bin/python' \
		$(BIN)/pytest tests/serving/test_native_loader.py

# docs/r.md, run by a real R with a recent reticulate, lme4 and haven.
RSCRIPT ?= Rscript
r: install
	RETICULATE_PYTHON='$(CURDIR)/$(BIN)/python' $(RSCRIPT) tests/r/from_r.R

# The shipped models, their cards and the manual's tables: see recipes/README.md.
models: install
	$(if $(CORPORA),,$(error Name the folder of corpora: make models CORPORA=DIR))
	$(BIN)/python -m recipes '$(CORPORA)' $(MODEL)

# What the benchmarks compare against, kept apart so that PyTorch is never a dependency.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet -r benchmarks/peers.txt
