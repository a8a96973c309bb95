package cli

import (
	"cmp"
	"fmt"

	"github.com/gofrs/flock"

	"example.com/strata/internal/base/store"
)

// LockName returns the name of the file that [Job.Lock] makes.
func LockName(name string) string { return name + ".lock" }

// Lock keeps other jobs from writing a file until this one ends. An object has no lock.
func (j *Job) Lock(name string) error {
	if store.IsURL(name) {
		return nil
	}
	lock := flock.New(LockName(name))
	if isLocked, err := lock.TryLock(); err != nil || !isLocked {
		return cmp.Or(err, fmt.Errorf("another strata is using %s", name))
	}
	j.Defer(func() { _ = lock.Unlock() })
	return nil
}
