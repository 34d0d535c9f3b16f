name: "Release"

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.workflow }}-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  WHEELBENCH_SOURCE: "."
  MANIFESTS: "manifests"

jobs:
  wheels:
    name: Wheels
    # actionlint 1.7 refuses the `$/` form that zizmor suggests.
    uses: ./.github/workflows/wheelbench.yml # zizmor: ignore[self-repository]
    permissions:
      contents: read
    secrets:
      WHEELBENCH_SOURCE: ${{ secrets.WHEELBENCH_SOURCE }} # only for a private source

  verify:
    name: Verify
    needs: wheels
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      packages: ${{ steps.release.outputs.packages }}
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
          name: wheelbench
          path: ${{ runner.temp }}/built
      # PyPI takes no new file for a version after 14 days, so a released one is left alone.
      - id: release
        run: |
          wheelbench manifest release --unreleased --wheels "$RUNNER_TEMP/built" \
            --dist "$RUNNER_TEMP/dist" --format github
          cp -R "$MANIFESTS/releases" "$RUNNER_TEMP/records"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: release-records
          path: ${{ runner.temp }}/records
          overwrite: true
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: dist
          path: ${{ runner.temp }}/dist
          overwrite: true

  # This job holds the credentials, so it runs none of the project's code.
  publish:
    name: Publish ${{ matrix.package }}
    needs: verify
    runs-on: ubuntu-24.04
    strategy:
      max-parallel: 1 # A package follows those that it needs.
      matrix:
        package: ${{ fromJSON(needs.verify.outputs.packages) }}
    # PyPI allows one pending publisher for a workflow and an environment.
    environment: pypi-${{ matrix.package }}
    permissions:
      id-token: write # trusted publishing, and signing the attestation
      attestations: write # storing the attestation
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: dist/${{ matrix.package }}/*
      - uses: pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2
        with:
          packages-dir: dist/${{ matrix.package }}
          # An upload that broke off is finished by running this job again.
          skip-existing: true
