version: "2"
run:
  build-tags: [system]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    depguard:
      # Imports run one way; see docs/architecture.md.
      rules:
        kafka:
          files: ["!**/topics/**", "!$test"]
          deny: [{pkg: github.com/segmentio/kafka-go, desc: only topics talks to Kafka}]
        library:
          files: ["**/rows/**", "**/stats/**", "**/stratify/**", "**/sketch/**", "**/topics/**", "!$test"]
          deny: [{pkg: github.com/urfave/cli, desc: the library has no flags}, {pkg: example.com/strata/internal/cli, desc: the library has no flags}]
        above-rows:
          files: ["**/rows/**", "**/stats/**", "**/sketch/**", "**/topics/**", "!$test"]
          deny: [{pkg: example.com/strata/stratify, desc: it is built on these}]
        mathematics:
          files: ["**/stats/**", "!$test"]
          deny: [{pkg: example.com/strata/rows, desc: stats knows nothing of rows}]
        folds:
          files: ["**/stratify/**", "**/sketch/**", "!$test"]
          deny: [{pkg: example.com/strata/topics$, desc: a fold takes any source}]
    misspell:
      ignore-rules: [barceloneta]
    errcheck:
      # A note that cannot be printed has nowhere to be reported, and closing what was only read loses nothing.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (*os.File).Close, (*database/sql.Rows).Close]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
