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
          files: ["**/internal/base/**", "**/rows/**", "**/stats/*.go", "**/stratify/**", "**/sketch/*.go", "**/topics/**", "!**/internal/command/**", "!$test"]
          deny:
            - {pkg: github.com/urfave/cli, desc: the library has no flags}
            - {pkg: example.com/strata/internal/cli, desc: the library has no flags}
            - {pkg: example.com/strata/internal/ui, desc: the library prints nothing}
            - {pkg: example.com/strata/internal/output, desc: the library creates no result files}
            - {pkg: example.com/strata/internal/samplefile, desc: it is built on the library}
            - {pkg: example.com/strata/internal/sql, desc: it is built on the library}
        contract:
          # These two helpers serve the formats and topics, and so stand above the storage.
          files: ["**/internal/base/**", "!**/internal/base/lines/**", "!**/internal/base/messages/**", "!$test"]
          list-mode: lax
          allow: [example.com/strata/rows/expr]
          deny: [{pkg: example.com/strata/rows, desc: the formats are built on the contract}]
        formats:
          files: ["**/rows/*/**", "**/internal/base/**", "!$test"]
          deny: [{pkg: example.com/strata/rows$, desc: the facade is built on the formats}]
        below-folds:
          files: ["**/internal/base/**", "**/rows/**", "**/topics/**", "!$test"]
          deny:
            - {pkg: example.com/strata/stats, desc: a source knows no fold}
            - {pkg: example.com/strata/stratify, desc: a source knows no fold}
            - {pkg: example.com/strata/sketch, desc: a source knows no fold}
        mathematics:
          files: ["**/stats/*.go", "!**/internal/command/**", "!$test"]
          deny:
            - {pkg: example.com/strata/rows, desc: stats knows nothing of rows}
            - {pkg: example.com/strata/internal/base/table, desc: stats knows nothing of rows}
            - {pkg: example.com/strata/stratify, desc: it is built on stats}
        folds:
          files: ["**/internal/base/**", "**/rows/**", "**/stratify/**", "**/sketch/*.go", "!**/internal/command/**", "!$test"]
          deny: [{pkg: example.com/strata/topics, desc: a fold takes any source}]
        below-flags:
          files: ["**/internal/ui/**", "**/internal/sql/**", "**/internal/output/**", "**/internal/samplefile/**", "!$test"]
          deny: [{pkg: github.com/urfave/cli, desc: only commands have flags}, {pkg: example.com/strata/internal/cli$, desc: only commands have flags}]
        commands:
          # strata-sql opens saved sketches as strata sketch does.
          files: ["!**/cmd/**", "!**/beam/**", "!**/internal/command/strata/**", "!**/internal/command/sql/**", "!**/strata-broker/**", "!$test"]
          deny: [{pkg: example.com/strata/internal/command, desc: what commands share belongs in internal/cli}]
        stores:
          files: ["!**/rows/remote/**"]
          deny: [{pkg: github.com/minio/minio-go/v7$, desc: only programs that import rows/remote link the S3 client}]
        heavy:
          files: ["!**/internal/sql/**", "!**/internal/command/sql/**", "!$test"]
          deny:
            - {pkg: github.com/duckdb, desc: only strata-sql needs cgo}
            - {pkg: github.com/apache/arrow-go, desc: a second Arrow would slow every build}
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
