PYTHON ?= python3
BIN := .venv/bin
UV := .venv-uv/bin/uv
# Two workers with a thread each beat one worker with two: most of the time is Python's.
ONE_THREAD := TF_NUM_INTRAOP_THREADS=1 TF_NUM_INTEROP_THREADS=1 OMP_NUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/pytest -n 2
QUICK := --dist worksteal -m 'not slow'

.PHONY: install demo test quick lint requirements lowest old-runtime r models peers

install: .venv/installed

# Any Python can install uv, which then finds the one that .python-version names, or fetches it.
$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv

# Without compiled bytecode, importing TensorFlow takes three times as long.
.venv/installed: pyproject.toml .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode -e '.[all,dev]'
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

# The quick tests, with each package that pyproject.toml names at its floor.
lowest: | $(UV)
	$(UV) venv --quiet --clear .venv-lowest
	$(UV) pip install --quiet --python .venv-lowest --compile-bytecode \
		--resolution lowest-direct -e '.[all,dev]'
	$(ONE_THREAD) .venv-lowest/bin/pytest -n 2 $(QUICK)

# The shipped models' exports, run by a TensorFlow older than the server's. It needs Linux and
# g++. That TensorFlow has no wheel for a later Python.
old-runtime: install
	$(UV) venv --quiet --clear --no-project --python '>=3.11,<3.13' .venv-old-runtime
	$(UV) pip install --quiet --python .venv-old-runtime 'tensorflow==2.19.*'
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
peers: | $(UV)
	$(UV) venv --quiet --clear .venv-peers
	$(UV) pip install --quiet --python .venv-peers --compile-bytecode -r benchmarks/peers.txt
