package large

import "golang.org/x/sys/unix"

// adviseHuge is a hint, so its failure is of no interest. Go aligns large objects to pages.
func adviseHuge(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
