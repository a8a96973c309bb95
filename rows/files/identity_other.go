//go:build !unix

package files

import "os"

func identityOf(info os.FileInfo) identity {
	if !info.Mode().IsRegular() {
		return identity{}
	}
	return identity{uint64(info.Size()), uint64(info.ModTime().UnixNano())}
}
