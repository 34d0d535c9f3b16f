<% import "steps.yml" as step with context %>
name: << title("Comment") | quoted >>

# A fork's run has no token that can write. This workflow always comes from the default branch,
# and takes nothing from the gate's run but a JSON file, which it reads as text.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: << [title("Gate")] | quoted >>
    types: [completed]

permissions: {}

concurrency:
  group: >-
    ${{ github.workflow }}-${{ github.event.workflow_run.head_repository.id }}-${{
    github.event.workflow_run.head_branch }}

<< step.settings() >>

jobs:
  render:
    name: Render
    if: github.event.workflow_run.conclusion != 'cancelled'
<< step.reader() >>
      actions: read # It downloads another run's artifact.
    steps:
<< step.checkout() + step.install() >>
<< step.download("pattern", "gate", "${{ runner.temp }}/gate") >>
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
<< step.upload("comment", "comment", always=false) >>

  post:
    name: Post
    needs: render
    runs-on: ubuntu-24.04
    permissions:
      pull-requests: write # It posts the comment, and runs no code of the repository.
    steps:
<< step.download("name", "comment", "${{ runner.temp }}/comment") >>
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
          MARK: "<!-- << file('gate') >> -->"
          SHA: ${{ github.event.workflow_run.head_sha }}
          RUN: ${{ github.event.workflow_run.html_url }}
          HEAD: >-
            ${{ github.event.workflow_run.head_repository.owner.login }}:${{
            github.event.workflow_run.head_branch }}
