version: "2"
run:
  build-tags: [trial]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      # Each table takes a few of the devices, and the config has refused the rest.
      ignore-types: ^roadforce/config\.Device$
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [mosquitto]
    staticcheck:
      # QF1001 rewrites !(low <= x && x <= high), which is there to catch NaN.
      checks: [all, -QF1001]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [roadforce]
