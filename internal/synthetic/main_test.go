package main

import (
	"testing"

	"example.com/strata/internal/testkit"
)

func TestTheCommittedFileIsTheGeneratorsOutput(t *testing.T) {
	text := testkit.Read(t, "../../testdata/population.csv")
	if text != string(population()) {
		t.Error("run go generate ./internal/synthetic")
	}
	records, districts, neighbourhoods := testkit.Records(t, text), map[string]bool{}, map[string]bool{}
	for _, record := range records {
		districts[record["District.Name"]], neighbourhoods[record["Neighborhood.Name"]] = true, true
	}
	if len(records) != 70080 || len(districts) != 10 || len(neighbourhoods) != 73 {
		t.Errorf("%d rows, %d districts, %d neighbourhoods", len(records), len(districts), len(neighbourhoods))
	}
}
