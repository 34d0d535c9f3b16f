<% import "steps.yml" as step with context %>
name: << title("Wheels") | quoted >>

on:
  push:
    branches: << branches | quoted >>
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

<< step.settings() >>

jobs:
  plan:
    name: Plan
<< step.reader() >>
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
<< step.checkout(history=true, sources=true) + step.install() >>
      - id: plan
        run: >-
          wheelbench plan --format github --changed-since "$BASE" ${RELEASE:+--unreleased}
          --out "$RUNNER_TEMP/out"
        env:
          # Empty outside a pull request, which plans every package.
          BASE: ${{ github.event.pull_request.base.sha }}
          # A tag builds only the packages that have a new version.
          RELEASE: ${{ github.ref_type == 'tag' && 'yes' || '' }}
<< step.upload("result-plan", always=false) >>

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
<< step.checkout(history=true, sources=true) + step.install() + step.linker() >>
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
<< step.upload("result-${{ matrix.name }}") >>

  report:
    name: Report
    needs: [plan, wheels]
    if: ${{ !cancelled() }}
<< step.reader() >>
    steps:
<< step.checkout() + step.install() >>
<< step.download("pattern", "result-*", "${{ runner.temp }}/results") >>
      - run: wheelbench report "$RUNNER_TEMP/results" --format github --out "$RUNNER_TEMP/out"
<< step.upload("wheelbench") >>
