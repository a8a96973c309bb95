package files

import (
	"os"
	"sync"
)

// A loan keeps a file open for as long as anyone reads it.
type loan struct {
	mutex  sync.Mutex
	handle *os.File
	takers int
}

// take must be followed by end, unless it fails.
func (l *loan) take(name string) (_ *os.File, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.takers == 0 {
		if l.handle, err = os.Open(name); err != nil {
			return nil, err
		}
	}
	l.takers++
	return l.handle, nil
}

func (l *loan) end() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.takers--; l.takers == 0 {
		l.handle.Close()
	}
}

// keepOpen spares a reader the opening of the file for each read, until it ends the loan. That is
// nil if there is no need, or if the file cannot be opened, which its next read then says.
func (f *File) keepOpen() *loan {
	if f.data != nil {
		return nil
	}
	if _, err := f.loan.take(f.Name); err != nil {
		return nil
	}
	return &f.loan
}
