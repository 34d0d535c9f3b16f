name: "Wheels"

on:
  push:
    branches: ["main", "master"]
  pull_request:
  workflow_call:
    secrets:
      WHEELBENCH_SOURCE:
        required: false
  workflow_dispatch:

permissions: {}

concurrency:
  group: wheels-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  WHEELBENCH_SOURCE: "."

jobs:
  plan:
    name: Plan
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      jobs: ${{ steps.plan.outputs.jobs }}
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
      - id: plan
        run: >-
          wheelbench plan --format github --changed-since "$BASE" ${RELEASE:+--unreleased}
          --out "$RUNNER_TEMP/out"
        env:
          # Empty outside a pull request, which plans every package.
          BASE: ${{ github.event.pull_request.base.sha }}
          # A tag builds only the packages that have a new version.
          RELEASE: ${{ github.ref_type == 'tag' && 'yes' || '' }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: result-plan
          path: ${{ runner.temp }}/out
          overwrite: true

  wheels:
    name: ${{ matrix.name }}
    needs: plan
    if: needs.plan.outputs.jobs != '0'
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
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
      # qemu runs other architectures and old CPUs, and py-rattler brings the Pythons for those.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get --update --yes install qemu-user-static
          python -m pip install "py-rattler>=0.30,<0.31"
      - run: >-
          wheelbench run --builder cibuildwheel --package "$PACKAGE" --target "$TARGET"
          --out "$RUNNER_TEMP/out"
        env:
          PACKAGE: ${{ matrix.package }}
          TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: result-${{ matrix.name }}
          path: ${{ runner.temp }}/out
          overwrite: true

  report:
    name: Report
    needs: [plan, wheels]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: python -m pip install "$WHEELBENCH_SOURCE"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: result-*
          path: ${{ runner.temp }}/results
      - run: wheelbench report "$RUNNER_TEMP/results" --format github --out "$RUNNER_TEMP/out"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: wheelbench
          path: ${{ runner.temp }}/out
          overwrite: true
