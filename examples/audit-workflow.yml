# A nightly audit in GitHub Actions, for a repository that holds baseline.json and rules.hcl.
name: Audit

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --git "$SOURCE"
        env:
          SOURCE: ${{ vars.TFVARSYNC_GIT_URL }}
      - name: Read the organization once
        run: tfvarsync snapshot 'acme/*' --out now.json
        env:
          TF_TOKEN_app_terraform_io: ${{ secrets.TF_READ_TOKEN }}
      - name: Report, and fail on drift or a broken rule
        run: |
          audit() { tfvarsync audit now.json --baseline baseline.json --rules rules.hcl "$@"; }
          audit --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          audit --out audit.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: audit
          path: audit.html
