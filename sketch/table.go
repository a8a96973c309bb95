package sketch

import (
	"fmt"
	"slices"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/number"
)

// A Hash says in which form a column's ids are hashed.
type Hash string

// The forms. If a column names none, [Build] takes Int64 when every id is an integer written in
// the plainest way, so that 007 and 7 stay apart, and Text otherwise.
const (
	Int64 Hash = "int64"
	Text  Hash = "text"
)

// Item returns the item for an id, or false if the form is Int64 and the id is no such integer.
func (h Hash) Item(id []byte) (item Item, ok bool) {
	if h == Text {
		return Item{Bytes: id}, true
	}
	item.Int, ok = number.ParseInteger(id)
	return item, ok
}

// A Column is one sketch that each group has.
type Column struct {
	Kind Kind `json:"kind"`
	// Of names the input's column of ids or, for quantiles, of numbers. Value names that which a tuple sketch sums.
	Of    string `json:"column"`
	Value string `json:"value,omitempty"`
	Hash  Hash   `json:"hash,omitempty"`
	Size
}

// Name returns a name such as theta_user.
func (c Column) Name() string {
	if c.Kind == KindTuple {
		return fmt.Sprintf("%s_%s_%s", c.Kind, c.Of, c.Value)
	}
	return fmt.Sprintf("%s_%s", c.Kind, c.Of)
}

// A Table holds sketches by group.
type Table struct {
	Keys    []string
	Columns []Column
	// Groups are ordered by key. Without keys, there is one.
	Groups []Group
}

// A Group is the rows that share one value of every key.
type Group struct {
	Key      []string
	Rows     int64
	Sketches []Sketch
}

// groups is a table being built.
type groups struct {
	keyCount int
	columns  []Column
	index    keys.Table
	list     []Group
}

// find returns the number of a group, which is new if the key is.
func (g *groups) find(key []byte) (int32, error) {
	id := g.index.Add(key)
	if int(id) < len(g.list) {
		return id, nil
	}
	group := Group{Key: keys.Split(string(key))[:g.keyCount], Sketches: make([]Sketch, len(g.columns))}
	g.list = append(g.list, group)
	for i, column := range g.columns {
		var err error
		if group.Sketches[i], err = New(column.Kind, column.Size); err != nil {
			return id, err
		}
	}
	return id, nil
}

// merge adds a group under a key. order gives its sketch for each column.
func (g *groups) merge(key []string, from Group, order []int) error {
	id, err := g.find([]byte(keys.Join(key)))
	for i := 0; i < len(order) && err == nil; i++ {
		err = g.list[id].Sketches[i].Merge(from.Sketches[order[i]])
	}
	g.list[id].Rows += from.Rows
	return err
}

// mergeAll adds groups with the same keys and columns.
func (g *groups) mergeAll(others []Group) (err error) {
	order := make([]int, len(g.columns))
	for i := range order {
		order[i] = i
	}
	for i := 0; i < len(others) && err == nil; i++ {
		err = g.merge(others[i].Key, others[i], order)
	}
	return err
}

func (g *groups) table(keyNames []string) *Table {
	t := &Table{Keys: keyNames, Columns: g.columns}
	for _, id := range keys.Order(len(g.list), g.index.Key) {
		t.Groups = append(t.Groups, g.list[id])
	}
	return t
}

// Merge combines tables of the same sketches, rolled up to keys that all of them have.
func Merge(keyNames []string, tables ...*Table) (*Table, error) {
	g := &groups{keyCount: len(keyNames), columns: slices.Clone(tables[0].Columns)}
	orders := make([][]int, len(tables))
	for n, t := range tables {
		for i := range g.columns {
			column := &g.columns[i]
			at := slices.IndexFunc(t.Columns, func(other Column) bool { return other.Name() == column.Name() })
			if at < 0 || len(t.Columns) != len(g.columns) {
				return nil, fmt.Errorf("the sketches differ: %v and %v", tables[0].names(), t.names())
			}
			if err := column.join(t.Columns[at]); err != nil {
				return nil, err
			}
			orders[n] = append(orders[n], at)
		}
	}
	for n, t := range tables {
		picks := make([]int, len(keyNames))
		for i, name := range keyNames {
			if picks[i] = slices.Index(t.Keys, name); picks[i] < 0 {
				return nil, fmt.Errorf("the sketches are not by %q, but by %q; they can only be rolled up to some of those", name, t.Keys)
			}
		}
		key := make([]string, len(keyNames))
		for _, group := range t.Groups {
			for i, pick := range picks {
				key[i] = group.Key[pick]
			}
			if err := g.merge(key, group, orders[n]); err != nil {
				return nil, err
			}
		}
	}
	return g.table(keyNames), nil
}

func (t *Table) names() (names []string) {
	for _, column := range t.Columns {
		names = append(names, column.Name())
	}
	return names
}

// join lowers the precision to the other's, and refuses ids that were hashed differently.
func (c *Column) join(other Column) error {
	if c.Hash != other.Hash {
		return fmt.Errorf("%s hashes its ids as %s and %s as %s, so no id would match; build both with -hash text", c.Name(), c.Hash, other.Name(), other.Hash)
	}
	c.LgK, c.K = min(c.LgK, other.LgK), min(c.K, other.K)
	return nil
}
