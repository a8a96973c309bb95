//go:build system && linux

package beam

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

var clusterPort = flag.Int("cluster-port", 19800, "the first of the 20 ports that S3 and Flink use")

func command(t *testing.T, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stderr = t.Output()
	return cmd
}

func script(t *testing.T, name string, args ...string) error {
	return command(t, append([]string{filepath.Join(testkit.Root(), "scripts", name)}, args...)...).Run()
}

// startCluster starts S3, and Flink with two task managers, whose workers inherit the variables.
func startCluster(t *testing.T) (flinkDir string) {
	testkit.WithoutAWS(t)
	flinkDir, s3Port := filepath.Join(t.TempDir(), "flink"), fmt.Sprint(*clusterPort)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:" + s3Port, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "strata", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret",
		"FLINK_DIR": flinkDir, "FLINK_JOB_PORT": fmt.Sprint(*clusterPort + 19), "FLINK_TASK_MANAGERS": "2",
		"JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", // These JVMs live too briefly for more.
	} {
		t.Setenv(name, value)
	}
	t.Cleanup(func() {
		testkit.Check(t, script(t, "flink", "stop"))
		testkit.Check(t, script(t, "s3", "stop", s3Port))
	})
	testkit.Check(t, script(t, "s3", "start", s3Port))
	testkit.Check(t, script(t, "flink", "start"))
	return flinkDir
}

// buildWorkers returns strata-beam, and the command with which a task manager starts a worker.
func buildWorkers(t *testing.T) (program, loader string) {
	bin := t.TempDir()
	testkit.Check(t, command(t, "go", "build", "-ldflags=-s -w", "-o", bin, "./cmd/strata-beam", "github.com/apache/beam/sdks/v2/go/container").Run())
	loader = filepath.Join(bin, "start-worker")
	// The loader writes to its working directory too, and workers on one machine must not share either.
	text := fmt.Sprintf(`#!/bin/sh
cd "$(mktemp -d '%s/worker.XXXXXX')" && exec ../container "$@" --semi_persist_dir="$PWD"
`, bin)
	testkit.Check(t, os.WriteFile(loader, []byte(text), 0o700))
	return filepath.Join(bin, "strata-beam"), loader
}

// workersOf returns the processes under /proc that were started from a directory's loader.
func workersOf(bin string) (processes []string) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), "--semi_persist_dir="+bin+"/") {
			processes = append(processes, filepath.Dir(path))
		}
	}
	return processes
}

// cleanUpWorkers removes the copies of the worker that Beam's loader leaves in /tmp, and at the
// end of the test kills the processes that a killed task manager has left.
func cleanUpWorkers(t *testing.T, bin string) {
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(300 * time.Millisecond) {
			for _, process := range workersOf(bin) {
				if program, _ := os.Readlink(process + "/exe"); filepath.Base(program) == "worker" {
					_, _ = os.Remove(program), os.Remove(filepath.Dir(program))
				}
			}
		}
	})
	t.Cleanup(func() {
		watcher.Wait()
		for _, process := range workersOf(bin) {
			if id, err := strconv.Atoi(filepath.Base(process)); err == nil {
				_ = syscall.Kill(id, syscall.SIGKILL)
			}
		}
	})
}

func TestAFlinkClusterThatLosesATaskManagerGivesTheLocalBytes(t *testing.T) {
	program, loader := buildWorkers(t)
	cleanUpWorkers(t, filepath.Dir(loader))
	flinkDir, kafka := startCluster(t), kafkatest.NewFake(t)
	ip := " -ip " + kafka.Address
	first, second := ip+spec+"-json -decimal ,", ip+budget+"-draw balanced"
	here(t, csvload.Command(), input(t)+ip+" -partitions 3 -topic input-topic-job1")
	statistics, drawn := here(t, pass1.Command(), first), here(t, pass2.Command(), second)
	onCluster := func(line string) testkit.Result {
		// With no retries of strata-beam's own, Flink must recover.
		words := strings.Fields(line + " -retries 0 -tasks 6 -shards 3 -work-dir s3://lake/work --runner=flink --parallelism=2 --environment_type=PROCESS")
		words = append(words, fmt.Sprint("--endpoint=127.0.0.1:", *clusterPort+19), fmt.Sprintf(`--environment_config={"command":%q}`, loader))
		out, err := command(t, append([]string{program}, words...)...).Output()
		testkit.Check(t, err)
		return testkit.Result{Out: string(out)}
	}

	// Only workers read the input, so their third fetch is in the middle of the job.
	fetches, revived := 0, make(chan error, 1)
	kafka.Fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.FetchRequest).Topics[0].Topic != "input-topic-job1" {
			return nil, nil, false
		}
		if fetches++; fetches == 3 {
			err := script(t, "flink", "kill", "1")
			go func() { revived <- errors.Join(err, script(t, "flink", "start")) }()
		}
		return nil, nil, false
	})
	same(t, "the statistics", onCluster("pass1"+first), statistics)
	if !strings.Contains(testkit.Read(t, filepath.Join(flinkDir, "jobmanager.log")), "to RESTARTING") {
		t.Fatal("the job did not notice the loss")
	}
	testkit.Check(t, <-revived)
	same(t, "the samples", onCluster("pass2"+second), drawn)
	const ofTheKilledManager = 2 // a loader and its worker
	kafka.Eventually("the workers to end", func() bool { return len(workersOf(filepath.Dir(loader))) <= ofTheKilledManager })
}
