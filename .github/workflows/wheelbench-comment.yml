name: "Comment"

# A fork's run has no token that can write. This workflow always comes from the default branch,
# and takes nothing from the gate's run but a JSON file, which it reads as text.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: ["Gate"]
    types: [completed]

permissions: {}

concurrency:
  group: >-
    ${{ github.workflow }}-${{ github.event.workflow_run.head_repository.id }}-${{
    github.event.workflow_run.head_branch }}

defaults:
  run:
    shell: bash

env:
  WHEELBENCH_SOURCE: "."

jobs:
  render:
    name: Render
    if: github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read # It downloads another run's artifact.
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
          pattern: gate
          path: ${{ runner.temp }}/gate
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      # Status 1 is the gate's own verdict. A project with no workloads gets no comment.
      - run: |
          mkdir -p "$RUNNER_TEMP/gate" "$RUNNER_TEMP/comment"
          text="$RUNNER_TEMP/comment/text.md"
          result=$(find "$RUNNER_TEMP/gate" -name comparison.json -type f -print -quit)
          if [ -n "$result" ]; then
            wheelbench report "$result" --format markdown --out "$RUNNER_TEMP/out" > "$text" || true
          fi
          if [ ! -s "$text" ] && [ "$CONCLUSION" != success ]; then
            echo "The gate ended without a result." > "$text"
          fi
          touch "$text"
        env:
          CONCLUSION: ${{ github.event.workflow_run.conclusion }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: comment
          path: ${{ runner.temp }}/comment
          overwrite: true

  post:
    name: Post
    needs: render
    runs-on: ubuntu-24.04
    permissions:
      pull-requests: write # It posts the comment, and runs no code of the repository.
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: comment
          path: ${{ runner.temp }}/comment
      # The event names the pull request. A run for an older commit of it finds none.
      - working-directory: ${{ runner.temp }}/comment
        run: |
          [ -s text.md ] || exit 0
          api="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY"
          {
            printf '%s\n\nCommit %s, in [this run](%s).\n\n' "$MARK" "$SHA" "$RUN"
            head -c 60000 text.md | iconv -c -f UTF-8 -t UTF-8 || true
          } > body.md
          numbers=$(gh api --method GET "$api/pulls" -f state=open -f head="$HEAD" \
            --jq '.[] | select(.head.sha == env.SHA) | .number')
          for number in $numbers; do
            ids=$(gh api --paginate "$api/issues/$number/comments" --jq '.[]
              | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK)))
              | .id')
            if [ -n "$ids" ]; then
              gh api --silent --method PATCH "$api/issues/comments/${ids%%$'\n'*}" -F body=@body.md
            else
              gh api --silent "$api/issues/$number/comments" -F body=@body.md
            fi
          done
        env:
          GH_TOKEN: ${{ github.token }}
          MARK: "<!-- wheelbench-gate.yml -->"
          SHA: ${{ github.event.workflow_run.head_sha }}
          RUN: ${{ github.event.workflow_run.html_url }}
          HEAD: >-
            ${{ github.event.workflow_run.head_repository.owner.login }}:${{
            github.event.workflow_run.head_branch }}
