package statefile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
	"example.com/strata/stratify"
)

// batchBytes is how much decoded text is gathered to be read as one table.
const batchBytes = 64 << 20

// An Update adds files to a state.
type Update struct {
	Job     *cli.Job
	File    *File
	Options rows.Options
	// Add reads one table into the state.
	Add func(input stratify.Input) (*stratify.Added, error)

	index *index
	// batch has the new contents that wait to be read together, and memory what they hold.
	batch  []pending
	memory int
	// displaced has the inputs whose file now holds new rows, with that file's name.
	displaced map[*Input]string
	known     int
	isChanged bool
}

type pending struct {
	*files.Content
	input *Input
}

// Run adds those of the entries that the state has not seen, and reports whether it has changed.
// After an error the state must not be saved.
func (u *Update) Run(entries []rows.Entry) (isChanged bool, err error) {
	u.index, u.displaced = newIndex(&u.File.Ledger), map[*Input]string{}
	defer u.closeBatch()
	listed := map[string]bool{}
	var unknown []rows.Entry
	for i := range entries {
		listed[fullName(&entries[i])] = true
		switch name := entries[i].Name; {
		case u.index.isUnchanged(&entries[i]):
			u.known++
		case IsLock(name) && entries[i].Size == 0 || IsSameName(name, u.File.Name):
			// The state lies in the folder of its inputs.
		default:
			unknown = append(unknown, entries[i])
		}
	}
	if err := u.eachContent(unknown, u.offer); err != nil {
		return false, err
	}
	for _, in := range u.File.Inputs {
		// A log that was rotated has left its name to the next.
		if name, was := u.displaced[in]; was && len(in.Starts) > 0 && !in.isListed(listed) {
			return false, u.changedError(name, "has changed since it was added")
		}
	}
	u.index.tidy()
	if u.known > 0 {
		u.Job.Notes.Printf("Passed over %s that %s already has.", term.Plural(u.known, "file"), u.File)
	}
	return u.isChanged, nil
}

func (u *Update) changedError(name, what string) error {
	return fmt.Errorf("%s %s, and a state cannot take rows back. If it has only new rows, give it a name of its own; "+
		"if it has grown, leave it out and pipe in its header and new rows; if it was corrected, delete %s and add all inputs again", name, what, u.File)
}

// eachContent examines a few entries ahead, since that is where they are decompressed.
func (u *Update) eachContent(entries []rows.Entry, visit func(*files.Content) error) error {
	const mostAhead = 4
	ctx, stop := context.WithCancel(u.Job.Ctx())
	defer stop()
	type result struct {
		content *files.Content
		err     error
	}
	results := make([]chan result, len(entries))
	start := func(i int) {
		if i < len(entries) {
			results[i] = make(chan result, 1)
			go func() {
				content, err := files.Examine(ctx, entries[i], u.Options)
				results[i] <- result{content, err}
			}()
		}
	}
	ahead := min(u.Job.Workers(), mostAhead)
	for i := range ahead {
		start(i)
	}
	for i := range entries {
		var next result
		select {
		case next = <-results[i]:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if next.err != nil {
			return next.err
		}
		start(i + ahead)
		if err := visit(next.content); err != nil {
			return err
		}
	}
	// The last batch may still be downloading under this context.
	return u.readBatch()
}

func (u *Update) offer(content *files.Content) error {
	u.isChanged = true
	twin := u.index.beginningOf(content)
	if twin != nil && twin.Digest == "" {
		// It is in the batch, and may turn out to have no rows.
		if err := u.readBatch(); err != nil {
			content.Close()
			return err
		}
		twin = u.index.beginningOf(content)
	}
	if twin != nil {
		defer content.Close()
		return u.recognise(content, twin)
	}
	next := pending{content, newInput(content)}
	u.File.Inputs = append(u.File.Inputs, next.input)
	u.index.list(next.input)
	for _, other := range u.index.foundIn(next.input, &content.Entry) {
		u.displaced[other] = content.Label()
	}
	if content.IsLong() {
		defer content.Close()
		if err := u.readBatch(); err != nil {
			return err
		}
		return u.readLong(next)
	}
	u.batch, u.memory = append(u.batch, next), u.memory+content.Memory()
	content.Head = nil
	if u.memory < batchBytes {
		return nil
	}
	return u.readBatch()
}

// recognise passes over a content that begins as an input did, if it is that input.
func (u *Update) recognise(content *files.Content, twin *Input) error {
	digest, err := content.Digest(u.Job.Ctx())
	_, isSameFile := twin.Versions[fullName(&content.Entry)]
	switch {
	case err != nil:
		return err
	case digest != twin.Digest && isSameFile:
		return u.changedError(content.Label(), "has changed since it was added")
	case digest != twin.Digest:
		return u.changedError(content.Label(), fmt.Sprintf("begins with the rows that were added from %s, but does not prove the same", twin.Label))
	case isSameFile:
		u.known++
	default:
		u.Job.Notes.Printf("Passed over %s, which has the same rows as were added from %s.", content.Label(), twin.Label)
	}
	// Known rows may take any name, as when rotation drops the oldest log.
	u.index.foundIn(twin, &content.Entry)
	return nil
}

// luckOf names some inputs by their contents, so that no others get their luck.
func luckOf(inputs []pending) (name string) {
	return fmt.Sprint(inputs[0].input.head(), len(inputs))
}

func (u *Update) open(entries []rows.Entry, options rows.Options) (*rows.Files, error) {
	return rows.OpenEntries(u.Job.Ctx(), entries, options)
}

func (u *Update) readBatch() error {
	if len(u.batch) == 0 {
		return nil
	}
	defer u.closeBatch()
	// Files are hashed while they are read, and so come from the disk once.
	hashers, ctx := errgroup.WithContext(u.Job.Ctx())
	ctx, stop := context.WithCancel(ctx)
	hashers.Go(func() (err error) {
		for _, p := range u.batch {
			if p.input.Digest, err = p.Digest(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	defer hashers.Wait() //nolint:errcheck // The way out below returns its error.
	defer stop()
	var entries []rows.Entry
	for _, p := range u.batch {
		entries = append(entries, p.Entry)
	}
	table, err := u.open(entries, u.Options)
	if err != nil && !errors.Is(err, rows.ErrNoRows) {
		return err
	}
	var hasRows map[string]bool
	if err == nil {
		defer table.Close()
		u.Job.NoteGaps(table.Gaps())
		added, err := u.Add(stratify.Input{Source: table, Name: luckOf(u.batch)})
		if err != nil {
			return err
		}
		u.Job.NoteRead("Added", "of "+cli.DescribeFiles(table), &added.Report)
		if added.Report.Rows > 0 {
			hasRows = table.WithRows()
		}
	}
	for _, p := range u.batch {
		if !hasRows[p.Label()] {
			u.index.dropStarts(p.input)
		}
	}
	return hashers.Wait()
}

func (u *Update) closeBatch() {
	for _, p := range u.batch {
		p.Close()
	}
	u.batch, u.memory = slices.Delete(u.batch, 0, len(u.batch)), 0
}
