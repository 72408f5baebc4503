version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nilnesserr
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usetesting
  exclusions:
    rules:
      - path: ^claudetest/.*_test\.go$ # a helper closes each body in t.Cleanup
        linters: [bodyclose]
      - path: ^examples/|example_test\.go$
        linters: [errcheck]
        source: "^\\s*defer "
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
