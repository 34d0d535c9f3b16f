name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    name: ${{ matrix.session }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, session: lint }
          - { runner: ubuntu-24.04, session: tests }
          - { runner: ubuntu-24.04, session: sanitize }
          - { runner: macos-15, session: tests }
          - { runner: windows-2025, session: tests }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: python ci/bootstrap.py
        env:
          NOXSESSION: ${{ matrix.session }}
