<% import "steps.yml" as step with context %>
name: << title("History") | quoted >>

on:
  push:
    branches: << branches | quoted >>
  workflow_dispatch:

permissions: {}

# Each push is measured, so none waits for another or cancels it.
concurrency:
  group: history-${{ github.run_id }}

<< step.settings() >>
  HISTORY: benchmark-results<< suffix >>

jobs:
  plan:
    name: Plan
<< step.reader() >>
    outputs:
      benchmarks: ${{ steps.plan.outputs.benchmarks }}
    steps:
<< step.checkout(history=true, sources=true) + step.install() >>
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
<< step.checkout(history=true, sources=true) + step.install() + step.linker() >>
      - run: >-
          wheelbench bench --all --require-run --builder cibuildwheel --package "$PACKAGE"
          --branch "$HISTORY" --out "$RUNNER_TEMP/out"
        env:
          PACKAGE: ${{ matrix.package }}
<< step.upload("measured-${{ matrix.runner }}") >>

  record:
    name: Record and publish
    needs: measure
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write # It pushes the history's branch.
    steps:
      # The branch's tip may be newer than this push, so that a slow run hides no later result.
<< step.checkout(history=true, ref="${{ github.ref }}") + step.install(' "asv>=0.6.6,<0.7"') >>
<< step.download("pattern", "measured-*", "${{ runner.temp }}/measured") >>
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
