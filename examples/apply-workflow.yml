# Plans each pull request and applies on merge, for a repository that holds `tfvarsync export 'acme/*' --out acme`.
name: Variables

on:
  pull_request:
    paths: ["acme/**"]
  push:
    branches: [main]
    paths: ["acme/**"]

permissions:
  contents: read

env:
  # The address of a release's archive for x86_64-unknown-linux-gnu, and its checksum from SHA256SUMS.
  TFVARSYNC_URL: ${{ vars.TFVARSYNC_URL }}
  TFVARSYNC_SHA256: ${{ vars.TFVARSYNC_SHA256 }}

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - name: Install tfvarsync
        run: |
          curl --fail --silent --location --output "$RUNNER_TEMP/tfvarsync.tar.gz" "$TFVARSYNC_URL"
          echo "$TFVARSYNC_SHA256  $RUNNER_TEMP/tfvarsync.tar.gz" | sha256sum --check
          sudo tar -xzf "$RUNNER_TEMP/tfvarsync.tar.gz" -C /usr/local/bin --strip-components 1 --wildcards '*/tfvarsync'
      # The two flags keep a pull request from aiming the folder elsewhere. Exit status 2 means that there is a plan.
      - name: Plan
        run: |
          tfvarsync apply acme --hostname app.terraform.io -o acme --prune --dry-run --format markdown \
            > "$RUNNER_TEMP/plan.md" || test $? -eq 2
        env:
          TF_TOKEN_app_terraform_io: ${{ secrets.TF_READ_TOKEN }}
      - name: Comment
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: apply
    # Keep the token that may write in this environment, so that only main can use it.
    environment: production
    steps:
      - uses: actions/checkout@v5
      - name: Install tfvarsync
        run: |
          curl --fail --silent --location --output "$RUNNER_TEMP/tfvarsync.tar.gz" "$TFVARSYNC_URL"
          echo "$TFVARSYNC_SHA256  $RUNNER_TEMP/tfvarsync.tar.gz" | sha256sum --check
          sudo tar -xzf "$RUNNER_TEMP/tfvarsync.tar.gz" -C /usr/local/bin --strip-components 1 --wildcards '*/tfvarsync'
      - name: Apply
        run: tfvarsync apply acme --hostname app.terraform.io -o acme --prune --auto-approve
        env:
          TF_TOKEN_app_terraform_io: ${{ secrets.TF_WRITE_TOKEN }}
