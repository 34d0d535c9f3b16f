<% import "steps.yml" as step with context %>
name: << title("Gate") | quoted >>

on:
  pull_request:

permissions: {}

concurrency:
  group: gate-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

<< step.settings() >>

jobs:
  # It runs the pull request's code, so it may write nothing. << file("comment") >> posts its table.
  gate:
    name: Gate
<< step.reader(gate_runner) >>
    steps:
<< step.checkout(history=true, sources=true) + step.install() + step.linker() >>
      - id: plan
        run: wheelbench plan --format github
      # HEAD is the pull request merged into its base, which is the first parent.
      - if: steps.plan.outputs.suites != '0'
        run: >-
          wheelbench compare HEAD^ HEAD --quick --builder cibuildwheel --format github
          --out "$RUNNER_TEMP/out"
<< step.upload("gate") >>
