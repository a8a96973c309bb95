package beam

import (
	"testing"

	"example.com/strata/internal/command/sample"
)

// The guess at the types of id and v is wrong until the input's last row.
func TestExpressionsGiveTheLocalSampleWithoutAnAggregate(t *testing.T) {
	line := input(t) + budget + "-filter id::VARCHAR>'5' -derive size=floor(v/4000) -keys size"
	same(t, "the samples", onBeam(t, "sample "+line), here(t, sample.Command(), line))
}
