# A nightly audit in GitHub Actions, for a repository that holds baseline.json and rules.hcl.
name: Audit

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # The address of a release's archive for x86_64-unknown-linux-gnu, and its checksum from SHA256SUMS.
  TFVARSYNC_URL: ${{ vars.TFVARSYNC_URL }}
  TFVARSYNC_SHA256: ${{ vars.TFVARSYNC_SHA256 }}

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Install tfvarsync
        run: |
          curl --fail --silent --location --output "$RUNNER_TEMP/tfvarsync.tar.gz" "$TFVARSYNC_URL"
          echo "$TFVARSYNC_SHA256  $RUNNER_TEMP/tfvarsync.tar.gz" | sha256sum --check
          sudo tar -xzf "$RUNNER_TEMP/tfvarsync.tar.gz" -C /usr/local/bin --strip-components 1 --wildcards '*/tfvarsync'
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
