# Changesets on main open a pull request that raises the versions. Merging it publishes.
# Nothing runs until the repository has the variable RELEASES set to `on`, and the secret NPM_TOKEN.
name: Release

on:
  workflow_run:
    workflows: [Check]
    types: [completed]
    branches: [main]

permissions: {}

concurrency: release

jobs:
  packages:
    # Only the tip of main, as pushed to this repository, and only once it has passed.
    if: >-
      vars.RELEASES == 'on' && github.event.workflow_run.event == 'push' &&
      github.event.workflow_run.conclusion == 'success' && github.event.workflow_run.head_sha == github.sha
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions: { contents: write, pull-requests: write }
    outputs:
      published: ${{ steps.changesets.outputs.published }}
    steps:
      - uses: actions/checkout@v4
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, registry-url: "https://registry.npmjs.org" }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: pnpm install --frozen-lockfile
      - id: changesets
        uses: changesets/action@v1
        with:
          version: pnpm release:version
          publish: pnpm release:publish
          createGithubReleases: false
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}

  artifacts:
    needs: packages
    if: needs.packages.outputs.published == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions: { contents: write, packages: write }
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Publish the image, the chart and the command
        run: |
          version=$(node --print 'require("./package.json").version')
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$image:$version" --push .
          image="$image" yq --inplace '.image.repository = strenv(image)' deploy/chart/values.yaml
          helm package deploy/chart --destination chart
          helm push "chart/hostwright-$version.tgz" "oci://$image/charts"
          npm pack
          gh release create "v$version" --target "$GITHUB_SHA" --generate-notes "hostwright-$version.tgz"
