//go:build unix

package files

import (
	"os"
	"syscall"
)

func identityOf(info os.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev has other types on other systems.
}
