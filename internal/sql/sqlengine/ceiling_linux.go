//go:build cgo

package sqlengine

/*
#cgo LDFLAGS: -Wl,--wrap=_Znwm -Wl,--wrap=_Znam

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// DuckDB's memory_limit does not count single values, such as one long list. So its allocations
// are sent through here, and DuckDB fails the query whose allocation is refused.

static size_t ceiling;

static size_t residentBytes(void) {
	char text[128] = {0};
	int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	ssize_t size = read(file, text, sizeof text - 1);
	close(file);
	char *second = size > 0 ? strchr(text, ' ') : NULL;
	return second ? strtoull(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

void returnFreedMemory(void) __asm__("_ZN6duckdb9Allocator8FlushAllEv");

// An allocation of the usual sizes has half as much room again, so that ordinary queries go on
// beside one that is refused for its large values.
static int isRefused(size_t size) {
	enum { usual = 1 << 18, checkEvery = 1 << 22 };
	static __thread size_t unchecked;
	if ((unchecked += size) < checkEvery) {
		return 0;
	}
	unchecked = 0;
	size_t most = __atomic_load_n(&ceiling, __ATOMIC_RELAXED);
	if (size <= usual) {
		most += most / 2;
	}
	if (most == 0 || size > most) {
		return most != 0;
	}
	if (residentBytes() + size > most) {
		returnFreedMemory();
	}
	return residentBytes() + size > most;
}

void *__real__Znwm(size_t), *__real__Znam(size_t);

// These are C++'s new and new[], which throw when they are asked for the impossible.
void *__wrap__Znwm(size_t size) { return __real__Znwm(isRefused(size) ? PTRDIFF_MAX : size); }
void *__wrap__Znam(size_t size) { return __real__Znam(isRefused(size) ? PTRDIFF_MAX : size); }

// DuckDB's C interface has no way to its two allocators, each of which begins with its three
// functions. Naming these fails at once, in the linker, if a new version changes them.
void **allocatorOf(void *context) __asm__("_ZN6duckdb9Allocator3GetERNS_13ClientContextE");
void **defaultAllocator(void) __asm__("_ZN6duckdb9Allocator16DefaultAllocatorEv");
void *defaultAllocate(void *, size_t) __asm__("_ZN6duckdb9Allocator15DefaultAllocateEPNS_20PrivateAllocatorDataEm");
void *defaultReallocate(void *, void *, size_t, size_t) __asm__("_ZN6duckdb9Allocator17DefaultReallocateEPNS_20PrivateAllocatorDataEPhmm");

static void *allocate(void *data, size_t size) { return isRefused(size) ? NULL : defaultAllocate(data, size); }
static void *reallocate(void *data, void *old, size_t had, size_t size) { return isRefused(size) ? NULL : defaultReallocate(data, old, had, size); }

static int redirect(void **functions) {
	if (functions[0] == (void *)defaultAllocate && functions[2] == (void *)defaultReallocate) {
		functions[0] = allocate;
		functions[2] = reallocate;
	}
	return functions[0] == (void *)allocate;
}

// A connection begins with its context.
static int redirectBoth(void *connection) { return redirect(defaultAllocator()) && redirect(allocatorOf(*(void **)connection)); }

static void setCeiling(size_t bytes) { __atomic_store_n(&ceiling, bytes, __ATOMIC_RELAXED); }
*/
import "C"

import (
	"errors"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// LimitProcess fails any query whose large values would let the process grow by more than so many
// bytes from its present size, until lift is called. It works only on Linux.
func (e *Engine) LimitProcess(bytes int64) (lift func(), err error) {
	return func() { C.setCeiling(0) }, e.withConnection(func(connection mapping.Connection) error {
		if C.redirectBoth(connection.Ptr) == 0 {
			return errors.New("this version of DuckDB has an allocator that cannot be limited")
		}
		C.setCeiling(C.residentBytes() + C.size_t(bytes))
		return nil
	})
}
