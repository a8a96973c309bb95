//go:build system

package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

// mainJob runs the three jobs from the directory $bin, on a broker of their own.
const mainJob = `
mkfifo address
"$bin/strata" broker -listen 127.0.0.1:0 -dir topics > address &
trap 'kill $!' EXIT
read -r STRATA_IP < address
export STRATA_IP
"$bin/csvload" -csv-path "$csv" -topic input-topic-job1
"$bin/pass1" -keys District.Name -aggr Number
"$bin/pass2"
`

func TestReleaseArchive(t *testing.T) {
	result := shell(t, t.TempDir(), `
		PLATFORMS=$(go env GOOS)/$(go env GOARCH) `+root+`/scripts/release v1.2.3 .
		sha256sum -c strata-v1.2.3.sha256
		tar -xzf strata-v1.2.3-*.tar.gz --strip-components 1
		for command in bin/*; do $command -version; $command -help | grep -q Example; $command -completion bash | bash -n; done
		bin=bin csv=testdata/population.csv`+mainJob+`bin/strata-beam pass2 -M 30`).OK(t, "Drew 20", "Drew 30")
	for _, command := range []string{"csvload", "pass1", "pass2", "strata", "strata-sql", "strata-beam"} {
		testkit.Contains(t, result.Out, command+" v1.2.3\n")
	}
}

func TestInstallFromACloneAndImportFromOutside(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "git clone -q file://"+root+" clone; bin=$PWD/installed csv=clone/testdata/population.csv; (cd clone; GOBIN=$bin go install ./cmd/...)"+mainJob).OK(t, "Drew 20")
	program := strings.NewReplacer("package stratify_test", "package main", "func Example", "func main", "../testdata", "../clone/testdata").
		Replace(testkit.Read(t, root+"/stratify/example_test.go"))
	testkit.Check(t, os.Mkdir(dir+"/outside", 0o700))
	testkit.Check(t, os.WriteFile(dir+"/outside/main.go", []byte(program), 0o600))
	got := shell(t, dir+"/outside", `go mod init outside; go mod edit -require example.com/strata@v0.0.0 -replace example.com/strata=../clone
		cp ../clone/go.sum .; go run -mod=mod .`).OK(t)
	testkit.Contains(t, got.Out, "500 rows of 10 strata")
}

func TestTheReadmesGoExampleCompiles(t *testing.T) {
	const head = `package example
import ("context"; "github.com/apache/arrow/go/v17/arrow"; "example.com/strata/rows"; "example.com/strata/stratify")
`
	block := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(testkit.Read(t, root+"/README.md"))
	shell(t, root, "go vet "+testkit.File(t, "example.go", head+block[1])).OK(t)
}

// TestManualExamples runs each page's sh blocks in order, and the examples in each command's help.
// Blocks that need what a test lacks, such as a cluster, are marked console.
func TestManualExamples(t *testing.T) {
	scripts := map[string]string{}
	pages, _ := filepath.Glob(root + "/docs/*.md")
	for _, page := range append(pages, root+"/README.md") {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(testkit.Read(t, page), -1) {
			scripts[filepath.Base(page)] += block[1]
		}
	}
	for _, command := range []string{"csvload", "pass1", "pass2", "strata sample", "strata stats", "strata plan", "strata evaluate", "strata sketch", "strata cat", "strata-sql"} {
		_, examples, _ := strings.Cut(run(t, "%s -help", command).OK(t).Out, "Examples:")
		examples, _, _ = strings.Cut(examples, "OPTIONS:")
		scripts["help"] += strings.TrimSuffix(strings.TrimSpace(examples), "GLOBAL") + "\n"
	}
	if len(scripts) < 7 {
		t.Fatalf("only %d pages have examples", len(scripts))
	}
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			embeddedBroker(t)
			// The test's own broker, on a free port, stands in for the one that a page starts.
			shell(t, t.TempDir(), "ln -s "+root+"/testdata .\n"+strings.ReplaceAll(script, "strata broker &", "")).OK(t)
		})
	}
}
