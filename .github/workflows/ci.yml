name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 50
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Let the full-disk test mount a small file system
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {system: macos-15, python: "3.11", target: test}
          - {system: macos-15, python: "3.11", target: test-core}
          - {system: ubuntu-24.04, python: "3.14", target: test-newest}
          - {system: ubuntu-24.04, python: "3.11", target: test-lowest}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.target }}
        env:
          UV_TORCH_BACKEND: cpu
