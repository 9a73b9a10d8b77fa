/** A pull request may come from anybody, so its job gets no secret and only compares two revisions. */
export const workflow = `name: Hostwright

on: pull_request

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install Hostwright
        working-directory: \${{ runner.temp }}
        env:
          PACKAGE: \${{ vars.HOSTWRIGHT_PACKAGE }}
        run: |
          if [ -z "$PACKAGE" ]; then
            echo "::error::Set the repository variable HOSTWRIGHT_PACKAGE. See README.md."
            exit 1
          fi
          npm install --global --install-links "$PACKAGE"
      - name: Validate
        run: |
          overlays=$(hostwright overlays .)
          printf '%s\\n' "$overlays" | while IFS= read -r overlay; do
            echo "$overlay"
            hostwright validate . --path="$overlay"
          done
      - name: Plan
        env:
          BASE: \${{ github.event.pull_request.base.sha }}
        run: |
          overlays=$(hostwright overlays .)
          printf '%s\\n' "$overlays" | while IFS= read -r overlay; do
            [ "$overlay" = . ] || printf '\\n---\\n\\nOverlay:\\n\\n    %s\\n\\n' "$overlay"
            hostwright plan . --path="$overlay" --base "$BASE" -o markdown
          done >> "$GITHUB_STEP_SUMMARY"
`;
