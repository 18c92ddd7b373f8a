name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    # One command to a step, since PowerShell reports only the last one's failure.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: python -m pip install uv
      - run: python -m uv pip install --system --compile-bytecode -e ".[all,dev]"
      - name: The quick tests
        run: python -m pytest -n 2 --dist worksteal -m "not slow"
        env:
          TF_NUM_INTRAOP_THREADS: 1
          TF_NUM_INTEROP_THREADS: 1
          OMP_NUM_THREADS: 1
      - name: Score with a real model
        run: wassa predict examples/essays.csv --model fast --explain --report report.html
      - name: Export it
        run: wassa export --model fast
