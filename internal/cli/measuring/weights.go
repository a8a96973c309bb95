package measuring

import (
	"example.com/strata/internal/cli"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// readGroupWeights reads a table of key columns and a weight, in which * matches any value.
func readGroupWeights(job *cli.Job, input *rows.Schema) ([]stratify.GroupWeight, error) {
	files, err := job.OpenFiles([]string{job.String("group-weights")}, rows.Options{Totals: rows.KeepTotals, NoPathColumns: true, SkipLines: []rows.LineRange{}})
	if err != nil {
		return nil, err
	}
	names := files.Schema().Names()
	weight, err := files.Schema().Find("weight")
	if err != nil {
		weight = len(names) - 1
	}
	query, reader := rows.Query{Numbers: []int{weight}, Workers: 1}, &weightReader{}
	for i, name := range names {
		if i == weight {
			continue
		}
		column, err := input.Find(name)
		if err != nil {
			return nil, err
		}
		query.Text, reader.columns = append(query.Text, i), append(reader.columns, input.Names()[column])
	}
	_, _, err = rows.Fold(job.Ctx(), files, query, func() *weightReader {
		reader.weights = nil
		return reader
	})
	return reader.weights, err
}

type weightReader struct {
	columns []string
	weights []stratify.GroupWeight
}

func (r *weightReader) Add(batch *rows.Batch) error {
	for row, weight := range batch.Numbers(0) {
		key := map[string]string{}
		for i, column := range r.columns {
			if offsets, data := batch.Text(i); string(data[offsets[row]:offsets[row+1]]) != "*" {
				key[column] = string(data[offsets[row]:offsets[row+1]])
			}
		}
		r.weights = append(r.weights, stratify.GroupWeight{Key: key, Weight: weight})
	}
	return nil
}
