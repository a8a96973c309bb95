package vector

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The assembly would crash a processor that lacks any one of these. GODEBUG hides each from a child.
func TestEachFeatureIsRequired(t *testing.T) {
	if hidden := os.Getenv("GODEBUG"); strings.Contains(hidden, "cpu.") || !compiled {
		if AVX512 || AVX2 && !strings.Contains(hidden, "avx512") {
			t.Fatal("the assembly is enabled")
		}
		return
	}
	if !AVX512 {
		t.Skip("this processor lacks a feature already")
	}
	for _, feature := range []string{"avx512bw", "avx512dq", "avx512cd", "avx512vl", "avx2", "bmi1", "bmi2"} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "GODEBUG=cpu."+feature+"=off")
		if output, err := child.CombinedOutput(); err != nil {
			t.Errorf("without %s: %v\n%s", feature, err, output)
		}
	}
}
