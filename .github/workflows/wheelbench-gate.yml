name: "Gate"

on:
  pull_request:

permissions: {}

concurrency:
  group: gate-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  WHEELBENCH_SOURCE: "."

jobs:
  # It runs the pull request's code, so it may write nothing. wheelbench-comment.yml posts its table.
  gate:
    name: Gate
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: recursive
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: python -m pip install "$WHEELBENCH_SOURCE"
      # In Git's bash, GNU's link would hide the linker of Visual C++.
      - if: runner.os == 'Windows'
        run: rm -f /usr/bin/link.exe
      - id: plan
        run: wheelbench plan --format github
      # HEAD is the pull request merged into its base, which is the first parent.
      - if: steps.plan.outputs.suites != '0'
        run: >-
          wheelbench compare HEAD^ HEAD --quick --builder cibuildwheel --format github
          --out "$RUNNER_TEMP/out"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: ${{ runner.temp }}/out
          overwrite: true
