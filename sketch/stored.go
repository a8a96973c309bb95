package sketch

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// FormatVersion is the version of saved sketches and checkpoints.
const FormatVersion = 1

// A saved table is JSON Lines: this head, then one storedGroup on each line.
type storedHead struct {
	Format  int      `json:"format"`
	Keys    []string `json:"keys"`
	Columns []Column `json:"sketches"`
	Groups  int      `json:"groups"`
	// Position makes the file a checkpoint.
	Position json.RawMessage `json:"position,omitempty"`
}

type storedGroup struct {
	Key      map[string]string `json:"key"`
	Rows     int64             `json:"count"`
	Sketches map[string][]byte `json:"sketches"`
	// Ranges has the exact least and greatest value of each KLL sketch.
	Ranges map[string][2]float64 `json:"ranges,omitempty"`
	// Doubles has the 64-bit form of each KLL sketch whose values lose digits in Sketches.
	Doubles map[string][]byte `json:"doubles,omitempty"`
}

// Save writes the table, with sketches in base64. position, which may be nil, is any JSON that
// says how far a stream has been read; one file holds both, so they cannot disagree.
func (t *Table) Save(w io.Writer, position json.RawMessage) error {
	encoder := json.NewEncoder(w)
	if err := encoder.Encode(storedHead{FormatVersion, append([]string{}, t.Keys...), t.Columns, len(t.Groups), position}); err != nil {
		return err
	}
	for _, group := range t.Groups {
		stored := storedGroup{t.KeyOf(group), group.Rows, map[string][]byte{}, map[string][2]float64{}, map[string][]byte{}}
		for i, sketch := range group.Sketches {
			if err := stored.add(t.Columns[i].Name(), sketch); err != nil {
				return err
			}
		}
		if err := encoder.Encode(stored); err != nil {
			return err
		}
	}
	return nil
}

func (g *storedGroup) add(name string, sketch Sketch) (err error) {
	if g.Sketches[name], err = sketch.Bytes(); err != nil {
		return err
	}
	quantiles, ok := sketch.(*KLL)
	if !ok || quantiles.Count() == 0 {
		return nil
	}
	g.Ranges[name] = [2]float64{quantiles.min, quantiles.max}
	if quantiles.losesDigits() {
		g.Doubles[name], err = quantiles.encode(doubleBytes)
	}
	return err
}

// KeyOf returns a group's key by column name.
func (t *Table) KeyOf(group Group) map[string]string {
	key := map[string]string{}
	for i, name := range t.Keys {
		key[name] = group.Key[i]
	}
	return key
}

// ErrNotSketches says that a file does not begin as [Table.Save] begins one.
var ErrNotSketches = errors.New("it is not a file of sketches, as strata sketch -out writes")

// Load reads what [Table.Save] wrote.
func Load(r io.Reader) (t *Table, position json.RawMessage, err error) {
	const start = `{"format":`
	buffered := bufio.NewReader(r)
	var head storedHead
	decoder := json.NewDecoder(buffered)
	if first, _ := buffered.Peek(len(start)); string(first) != start || decoder.Decode(&head) != nil || len(head.Columns) == 0 {
		if head.Format <= FormatVersion {
			return nil, nil, ErrNotSketches
		}
	}
	if head.Format > FormatVersion {
		return nil, nil, fmt.Errorf("the sketches have format %d, but this release reads up to %d; upgrade Strata", head.Format, FormatVersion)
	}
	t = &Table{Keys: head.Keys, Columns: head.Columns}
	for i, column := range t.Columns {
		t.Columns[i].Size = column.For(column.Kind)
	}
	for len(t.Groups) < head.Groups {
		var stored storedGroup
		if err := decoder.Decode(&stored); err != nil {
			return nil, nil, fmt.Errorf("it is cut short or damaged at group %d of %d: %w", len(t.Groups)+1, head.Groups, err)
		}
		if err := t.restore(stored); err != nil {
			return nil, nil, fmt.Errorf("group %d: %w", len(t.Groups)+1, err)
		}
	}
	if decoder.More() {
		return nil, nil, errors.New("more follows its last group; name each file of sketches by itself")
	}
	return t, head.Position, nil
}

func (t *Table) restore(stored storedGroup) error {
	group := Group{Key: []string{}, Rows: stored.Rows}
	for _, name := range t.Keys {
		group.Key = append(group.Key, stored.Key[name])
	}
	for _, column := range t.Columns {
		data, hasDoubles := stored.Doubles[column.Name()]
		if !hasDoubles {
			data = stored.Sketches[column.Name()]
		}
		sketch, err := Decode(column.Kind, data)
		if err != nil {
			return fmt.Errorf("%s: %w", column.Name(), err)
		}
		if quantiles, ok := sketch.(*KLL); ok {
			if exact, given := stored.Ranges[column.Name()]; given {
				quantiles.setRange(exact[0], exact[1])
			}
		}
		group.Sketches = append(group.Sketches, sketch)
	}
	t.Groups = append(t.Groups, group)
	return nil
}
