name: "History"

on:
  push:
    branches: ["main", "master"]
  workflow_dispatch:

permissions: {}

# Each push is measured, so none waits for another or cancels it.
concurrency:
  group: history-${{ github.run_id }}

defaults:
  run:
    shell: bash

env:
  WHEELBENCH_SOURCE: "."
  HISTORY: benchmark-results

jobs:
  plan:
    name: Plan
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      benchmarks: ${{ steps.plan.outputs.benchmarks }}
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
        run: wheelbench plan --format github

  measure:
    name: Measure on ${{ matrix.runner }}
    needs: plan
    if: needs.plan.outputs.benchmarks != '[]'
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.benchmarks) }}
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
      - run: >-
          wheelbench bench --all --require-run --builder cibuildwheel --package "$PACKAGE"
          --branch "$HISTORY" --out "$RUNNER_TEMP/out"
        env:
          PACKAGE: ${{ matrix.package }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: measured-${{ matrix.runner }}
          path: ${{ runner.temp }}/out
          overwrite: true

  record:
    name: Record and publish
    needs: measure
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write # It pushes the history's branch.
    steps:
      # The branch's tip may be newer than this push, so that a slow run hides no later result.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: python -m pip install "$WHEELBENCH_SOURCE" "asv>=0.6.6,<0.7"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: measured-*
          path: ${{ runner.temp }}/measured
      - run: gh auth setup-git
        env:
          GH_TOKEN: ${{ github.token }}
      # Status 1 means that a runner's step failed, which its own job shows. The rest is still kept.
      - name: Append to the history, again if another run has pushed meanwhile
        run: |
          for _ in 1 2 3 4 5; do
            git fetch origin
            wheelbench report "$RUNNER_TEMP/measured" --record --branch "$HISTORY" \
              --out "$RUNNER_TEMP/out" || [ $? = 1 ]
            git push origin "$HISTORY" && exit 0
          done
          exit 1
        env:
          GH_TOKEN: ${{ github.token }}
      - run: |
          wheelbench publish --branch "$HISTORY" --out "$RUNNER_TEMP/out"
          cp "$RUNNER_TEMP/out/report.html" "$RUNNER_TEMP/out/dashboard/"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: ${{ runner.temp }}/out/dashboard

  # This replaces the repository's whole site. Remove the job if Pages serves something else.
  deploy:
    name: Deploy
    needs: record
    if: >-
      !cancelled() && needs.record.result == 'success'
      && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write # It deploys the dashboard.
      id-token: write # Pages checks where a deployment comes from.
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
