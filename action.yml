name: plumbline
description: Fuzz an MLIR-based compiler, and fail only on what is new
inputs:
  command:
    description: '`fuzz` runs one shard, `report` merges the shards in `out`, and `both` does one and then the other'
    default: both
  target:
    description: A name such as mlir@22, a name in plumbline.toml, or the path of an mlir-opt-like tool
  time:
    description: How long to fuzz, such as 30m
  known:
    description: The corpus folder, whose bugs are not new
  last-green:
    description: A folder in which the last build that passed is kept. The job fails only on what that build gets right
  state:
    description: A folder in which each night hands its corpus on to the next
  fail-on:
    description: The lowest priority that fails the job, which is high, normal or low
  seed:
    description: All shards need the same one
    default: ${{ github.run_id }}
  shard:
    description: I/N, counted from 0
    default: 0/1
  flags:
    description: Further arguments of `plumbline fuzz`, one on each line
  out:
    description: The folder for the shards' output folders
    default: plumbline-shards
  report:
    description: The folder for the report
    default: plumbline-report
runs:
  using: composite
  steps:
    - id: prebuilt
      name: Fetch the released binary
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        if bash "$GITHUB_ACTION_PATH/recipes/github/prebuilt.sh" "$RUNNER_TEMP/plumbline/bin"; then
          echo "found=true" >>"$GITHUB_OUTPUT"
        else
          echo "No released binary fits this revision and this machine, so plumbline is built from source."
        fi
    - id: source
      if: steps.prebuilt.outputs.found != 'true'
      name: Name this version of plumbline
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f -not -path './.git/*' -not -path './target/*' -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=plumbline-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-${hash%% *}" >>"$GITHUB_OUTPUT"
    # Saved at once: the usual cache step saves nothing when a job fails, as this one does on a finding.
    - id: cache
      if: steps.prebuilt.outputs.found != 'true'
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/plumbline
    - if: steps.prebuilt.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      name: Build plumbline
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/plumbline"
    - if: steps.prebuilt.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/plumbline
    - name: Run plumbline
      shell: bash
      # Inputs go through the environment, where no shell reads them as code.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_KNOWN: ${{ inputs.known }}
        INPUT_LAST_GREEN: ${{ inputs.last-green }}
        INPUT_STATE: ${{ inputs.state }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_REPORT: ${{ inputs.report }}
      run: |
        echo "$RUNNER_TEMP/plumbline/bin" >>"$GITHUB_PATH"
        PATH="$RUNNER_TEMP/plumbline/bin:$PATH" exec bash "$GITHUB_ACTION_PATH/recipes/github/action.sh"
