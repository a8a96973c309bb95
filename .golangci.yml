version: "2"
run:
  build-tags: [system]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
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
