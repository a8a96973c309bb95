// Package statefile keeps the state of a sample in a file, with a record of which inputs it has.
package statefile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/output"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows/files"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// A File is a state with what it has read. One without a name is never saved.
type File struct {
	*stratify.State
	Ledger
	Name string

	// version is empty until the file exists.
	version string
	// saved is the hash of what this job last wrote, or nil.
	saved *xxh3.Hasher
}

// A Ledger says what a state has read. It is saved with it, so the two always agree.
type Ledger struct {
	Inputs []*Input `json:"inputs,omitempty"`
	// Topics has the position in each topic, by name.
	Topics map[string]topics.Position `json:"topics,omitempty"`
	// Window is how long rows stay, or 0 if they always do.
	Window time.Duration `json:"window,omitempty"`
	// Read counts the rows ever added.
	Read int64 `json:"read"`
}

// Load reads a state that must exist.
func Load(ctx context.Context, name string) (*File, error) {
	data, version, err := files.ReadWhole(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, version: version}
	var ledger json.RawMessage
	if f.State, ledger, err = stratify.LoadState(data); err == nil && ledger != nil {
		err = json.Unmarshal(ledger, &f.Ledger)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	}
	return f, nil
}

// Open locks a state for the length of the job, and reads it if it exists. Otherwise it has no State.
func Open(job *cli.Job, name string) (*File, error) {
	if strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".zst") {
		return nil, cli.Usagef("a state is saved without compression; choose another name")
	}
	if name == "" {
		return &File{}, nil
	}
	if err := job.Lock(name); err != nil {
		return nil, err
	}
	f, err := Load(job.Ctx(), name)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Name: name}, nil
	}
	return f, err
}

// IsSameName reports whether two names are those of one file, which need not exist.
func IsSameName(a, b string) bool {
	if store.IsURL(a) || store.IsURL(b) {
		return a == b
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

// IsLock reports that a name is that of a state's lock, which a folder or a glob may bring along.
func IsLock(name string) bool { return strings.HasSuffix(name, cli.LockName("")) }

// Larger returns the new budget, but at the old size if that is larger: one small draw must not
// cost the rows of later ones.
func Larger(old, now stratify.Budget) stratify.Budget {
	switch {
	case now.Rows > 0:
		now.Rows = max(now.Rows, old.Rows)
	case now.Share > 0:
		now.Share = max(now.Share, old.Share)
	case now.RowsEach > 0:
		now.RowsEach = max(now.RowsEach, old.RowsEach)
	case old.TargetCV > 0:
		now.TargetCV = min(now.TargetCV, old.TargetCV)
	}
	return now
}

// String names the state for people.
func (f *File) String() string { return cmp.Or(store.Redact(f.Name), "the state") }

// Describe says how large the state is.
func (f *File) Describe() string {
	seen, held := f.Rows()
	return fmt.Sprintf("%s stands for %s, and holds %s of them", f, term.Plural(seen, "row"), term.Count(held))
}

// Save replaces the file at one stroke, and waits until it is on disk. An interrupt does not stop it.
// A state is not saved before its first row, which fixes its columns and how they are read.
func (f *File) Save() error {
	if f.Name == "" || f.Schema() == nil {
		return nil
	}
	ledger, err := json.Marshal(f.Ledger)
	if err != nil {
		return err
	}
	set := output.Set{Durable: true}
	defer set.Discard()
	file, err := f.create(&set)
	if err != nil {
		return err
	}
	f.saved = xxh3.New()
	if err := f.State.Save(io.MultiWriter(file, f.saved), ledger); err != nil {
		return err
	}
	return set.Commit(context.Background())
}

// create replaces an object, which has no lock, only if it is still the one that this job knows.
func (f *File) create(set *output.Set) (*output.File, error) {
	if !store.IsURL(f.Name) {
		return set.Create(f.Name)
	}
	if f.saved != nil {
		data, version, err := files.ReadWhole(context.Background(), f.Name)
		if err != nil {
			return nil, err
		}
		if xxh3.Hash(data) != f.saved.Sum64() {
			return nil, fmt.Errorf("%s: %w", f, output.ErrReplaced)
		}
		f.version = version
	}
	return set.Replace(f.Name, f.version)
}

// Merge adds another state, unless the two have an input in common.
func (f *File) Merge(ctx context.Context, other *File) error {
	if err := f.checkDisjoint(&other.Ledger); err != nil {
		return fmt.Errorf("%s: %w", other, err)
	}
	if err := f.State.Merge(ctx, other.State); err != nil {
		return fmt.Errorf("%s: %w", other, err)
	}
	f.Inputs, f.Read = append(f.Inputs, other.Inputs...), f.Read+other.Read
	for _, position := range other.Topics {
		f.SetPosition(position)
	}
	return nil
}

func (l *Ledger) checkDisjoint(other *Ledger) error {
	if l.Window != other.Window {
		return errors.New("it has another window than the states before it")
	}
	for _, topic := range slices.Sorted(maps.Keys(other.Topics)) {
		if _, isShared := l.Topics[topic]; isShared {
			return fmt.Errorf("it has rows of the topic %q, as a state before it does, so some would count twice", topic)
		}
	}
	heads := map[uint64]*Input{}
	for _, input := range l.Inputs {
		for _, start := range input.Starts {
			heads[start] = input
		}
	}
	for _, input := range other.Inputs {
		for _, start := range input.Starts {
			if twin := heads[start]; twin != nil && input.overlaps(twin) {
				return fmt.Errorf("it has the rows of %s, and a state before it has those of %s, so they would count twice", input.Label, twin.Label)
			}
		}
	}
	return nil
}

// SetPosition records how far a topic has been read.
func (l *Ledger) SetPosition(position topics.Position) {
	if l.Topics == nil {
		l.Topics = map[string]topics.Position{}
	}
	l.Topics[position.Topic] = position
}
