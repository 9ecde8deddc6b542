version: "2"
run:
  build-tags: [plugin]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Test rigs start programs and read files by computed paths, and seed their randomness.
      - path: (_test\.go|internal/e2e/|internal/golden/)
        linters: [gosec]
        text: G(101|204|304|404|70\d)
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
