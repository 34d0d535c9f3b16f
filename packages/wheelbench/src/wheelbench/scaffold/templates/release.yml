<% import "steps.yml" as step with context %>
name: << title("Release") | quoted >>

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.workflow }}-${{ github.ref }}

<< step.settings() >>
  MANIFESTS: << manifests | quoted >>

jobs:
  wheels:
    name: Wheels
    # actionlint 1.7 refuses the `$/` form that zizmor suggests.
    uses: ./.github/workflows/<< file("wheels") >> # zizmor: ignore[self-repository]
    permissions:
      contents: read
    secrets:
      WHEELBENCH_SOURCE: ${{ secrets.WHEELBENCH_SOURCE }} # only for a private source

  verify:
    name: Verify
    needs: wheels
<< step.reader() >>
    outputs:
      packages: ${{ steps.release.outputs.packages }}
    steps:
<< step.checkout() + step.install() >>
<< step.download("name", "wheelbench", "${{ runner.temp }}/built") >>
      # PyPI takes no new file for a version after 14 days, so a released one is left alone.
      - id: release
        run: |
          wheelbench manifest release --unreleased --wheels "$RUNNER_TEMP/built" \
            --dist "$RUNNER_TEMP/dist" --format github
          cp -R "$MANIFESTS/releases" "$RUNNER_TEMP/records"
<< step.upload("release-records", "records", always=false) >>
<< step.upload("dist", "dist", always=false) >>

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
<< step.download("name", "dist", "dist") >>
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: dist/${{ matrix.package }}/*
      - uses: pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2
        with:
          packages-dir: dist/${{ matrix.package }}
          # An upload that broke off is finished by running this job again.
          skip-existing: true
