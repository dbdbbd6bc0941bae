# For the pre-commit framework. It runs the `ctx` that is on the PATH.
- id: ctx-mask
  name: ctx mask
  description: Stops a commit that adds a secret
  entry: ctx mask --staged --
  language: system
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
