name: Install OxCL
description: Installs OxCL, an OpenCL platform for CPUs, and puts the oxcl command on PATH
inputs:
  register:
    description: Whether to register the driver for every program. If not, only programs under `oxcl run` find it.
    default: "true"
  archive:
    description: A tarball or zip of OxCL to install, in place of the one for this action's version
    default: ""
runs:
  using: composite
  steps:
    - id: download
      if: inputs.archive == ''
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: sh "$GITHUB_ACTION_PATH/.github/action/download"
    - id: cache
      if: steps.download.outputs.build-key != ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/oxcl-archive
        key: ${{ steps.download.outputs.build-key }}
    - if: steps.download.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/.github/action/build"
    - shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        REGISTER: ${{ inputs.register }}
      run: sh "$GITHUB_ACTION_PATH/.github/action/install"
