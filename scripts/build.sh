# shellcheck shell=bash

# build_quickly ROOT PACKAGE... builds commands into ROOT/bin. It leaves out debugging information
# and the writer of man pages, which would only slow a first build.
build_quickly() {
  local root=$1
  shift
  CGO_ENABLED=0 go build -C "$root" -tags urfave_cli_no_docs -gcflags=all=-dwarf=false -ldflags='-s -w' -o bin/ "$@"
}
