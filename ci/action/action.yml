name: dsh-conform
description: Check a DeepSeek Harness session-search plugin or backend inside the real harness

inputs:
  subject:
    description: A folder, a .tgz, or a spec that npm accepts
    default: .
  dsh:
    description: Harness versions, separated by spaces. Default is the pinned one
    default: ""
  baseline:
    description: A file of known failures. Default is dsh-conform.baseline.toml beside the config, if it is there
    default: ""
  strict:
    description: Whether should-clauses fail too
    default: "false"
  args:
    description: More arguments for dsh-conform check, one on each line
    default: ""
  python-version:
    description: The Python that runs the gate
    default: "3.15"

outputs:
  verdict:
    description: pass, fail, or error for no verdict
    value: ${{ steps.check.outputs.verdict }}
  reports:
    description: The folder that holds the reports
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}

    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/dsh-conform-cache
        key: dsh-conform-${{ runner.os }}-${{ runner.arch }}-${{ inputs.python-version }}-${{ inputs.dsh }}

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"

    # Inputs reach the script as variables, so that none of them is ever read as shell code.
    - id: check
      shell: bash
      env:
        SUBJECT: ${{ inputs.subject }}
        VERSIONS: ${{ inputs.dsh }}
        BASELINE: ${{ inputs.baseline }}
        STRICT: ${{ inputs.strict }}
        ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/check.sh"

    - if: ${{ !cancelled() && steps.check.outputs.reports }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.check.outputs.artifact }}
        path: ${{ steps.check.outputs.reports }}
        if-no-files-found: ignore
