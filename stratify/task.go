package stratify

import "context"

// A task is long work between the passes, which tells how far it is and can be interrupted.
type task struct {
	ctx      context.Context
	progress func(done float64)
}

// unwatched returns a task that nothing follows or interrupts.
func unwatched() task { return task{ctx: context.Background()} }

// reach reports so many steps done, and returns why the work is to stop, if it is.
func (t task) reach(done, steps int) error {
	if t.progress != nil {
		t.progress(min(float64(done)/float64(steps), 1))
	}
	return context.Cause(t.ctx)
}

// part returns one of so many equal parts of the task.
func (t task) part(index, parts int) task {
	if t.progress == nil {
		return t
	}
	return task{t.ctx, func(done float64) { t.progress((float64(index) + done) / float64(parts)) }}
}
