package table

import "example.com/strata/internal/base/infer"

// A State accumulates batches. One worker uses it at a time.
type State interface {
	Add(batch *Batch) error
}

// An OrderedState is also told when each split ends. Those calls come one at a time, in the
// order of the splits, so the state can pass on what it gathered in input order.
type OrderedState interface {
	State
	EndSplit() error
}

// A Query says which columns a fold reads, and how it runs.
type Query struct {
	// Text, Numbers and Typed are column indexes. A batch holds them in that order: as text, as
	// float64, and as their own types.
	Text, Numbers, Typed []int
	// Borrows says that the state keeps no array of Typed, whose memory can then be used again.
	Borrows bool
	// Key lists columns that a batch holds as one, after all others; see [Batch.Keys].
	Key []int
	// KeysOnDemand leaves the key out of the record, so that [Batch.Keys] makes it only if it is called.
	KeysOnDemand bool
	// EmptyKeys makes empty text another key than null, in a source that declares its types.
	EmptyKeys bool
	// Types has a type for every column, for Typed. By default they are those of the schema.
	Types []ColumnType
	// Infer, if set, says which columns' types the report is to have.
	Infer func(column string) bool `json:"-"`
	// Conventions are those that an earlier fold found for Numbers, or nil to find them.
	Conventions []Convention
	// Sparse leaves the numbers out of the batches, for [Batch.NumbersAt] to read where they are
	// needed. It suits a second reading of an input that had no bad row.
	Sparse bool
	// Except lists, in rising order, the positions of rows that no batch is to have. The report counts them.
	Except []int64
	// WantsRows hints that whole rows of most splits will be asked for, in this fold or after it.
	WantsRows bool
	// Workers is the number of goroutines; 0 means one for each processor.
	Workers int
	// Reject receives each skipped row, in input order.
	Reject func(*RowError) error `json:"-"`
	// Progress receives the share of splits done. It may be called concurrently.
	Progress func(done float64) `json:"-"`
	// Begin, if set, is told the number of states before they are made, each time that the fold starts.
	Begin func(states int) `json:"-"`
	// Pause, if set, cuts the fold into rounds. It is called before each with the number of splits
	// done, while no state is in use, and returns how many the round has. So states can share what
	// they have learnt, with a result that does not depend on the workers.
	Pause func(done int) (splits int, err error) `json:"-"`

	// index, if set, is filled for [Index.Fetch].
	index *Index
	// checks is nil until the columns of [Rules.Types] have been looked up.
	checks []check
	// isSecondLook marks a fold about one column's type, whose bad rows are not left out of the job.
	isSecondLook bool
	// isOrdered marks a fold into [OrderedState]s.
	isOrdered bool
}

// AllColumns is the [Query.Infer] that asks for every type.
func AllColumns(string) bool { return true }

// A Tally identifies a set of rows. Tallies of disjoint sets add up.
type Tally struct {
	Rows   int64  `json:"rows"`
	Digest uint64 `json:"digest,string"`
}

// Add counts other's rows in.
func (t *Tally) Add(other Tally) {
	t.Rows += other.Rows
	t.Digest += other.Digest
}

// A Report says what a fold read.
type Report struct {
	Rows  int64 `json:"rows"`
	Blank int64 `json:"blank_rows,omitempty"`
	Bad   int64 `json:"bad_rows,omitempty"`
	// Excluded counts the rows that do not pass the filter, but for those of files that it leaves unopened.
	Excluded int64 `json:"excluded_rows,omitempty"`
	// BadLines is above Bad if bad rows span lines, as when a stray quote swallows the rows after it.
	BadLines int64 `json:"bad_lines,omitempty"`
	// Headers counts the rows that repeat the header, and are left out.
	Headers int64 `json:"repeated_headers,omitempty"`
	// Fingerprint changes if the rows do, and does not depend on how they were split. That of
	// Parquet covers each file's metadata, and the pages of the query's key and numbers.
	Fingerprint uint64       `json:"fingerprint,string"`
	Conventions []Convention `json:"conventions,omitempty"`
	// Types has a type for every column, which is zero unless [Query.Infer] asked for it.
	Types []ColumnType `json:"-"`
	// Forms has what the inference of each type saw, for [JoinTypes].
	Forms []infer.Forms `json:"-"`
	// Origins tallies rows by who wrote them, for sources that know.
	Origins map[string]Tally `json:"-"`
}

// Add counts in the report of other rows.
func (r *Report) Add(other *Report) {
	r.Rows += other.Rows
	r.Excluded += other.Excluded
	r.Blank += other.Blank
	r.Headers += other.Headers
	r.Bad += other.Bad
	r.BadLines += other.BadLines
	r.Fingerprint += other.Fingerprint
	for origin, tally := range other.Origins {
		r.addOrigin(origin, tally)
	}
}

func (r *Report) addOrigin(origin string, tally Tally) {
	if r.Origins == nil {
		r.Origins = map[string]Tally{}
	}
	tally.Add(r.Origins[origin])
	r.Origins[origin] = tally
}
