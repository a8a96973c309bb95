//go:build cgo

package sqlengine

/*
#include <stdint.h>
#include <stdlib.h>

// DuckDB's C interface for aggregate functions, which the driver links but does not wrap.
void *duckdb_create_aggregate_function(void);
void duckdb_destroy_aggregate_function(void **function);
void duckdb_aggregate_function_set_name(void *function, const char *name);
void duckdb_aggregate_function_add_parameter(void *function, void *type);
void duckdb_aggregate_function_set_return_type(void *function, void *type);
void duckdb_aggregate_function_set_functions(void *function, void *size, void *init, void *update, void *combine, void *finalize);
void duckdb_aggregate_function_set_destructor(void *function, void *destroy);
void duckdb_aggregate_function_set_extra_info(void *function, uintptr_t info, void *destroy);
uintptr_t duckdb_aggregate_function_get_extra_info(void *info);
void duckdb_aggregate_function_set_error(void *info, const char *message);
void *duckdb_create_aggregate_function_set(const char *name);
void duckdb_destroy_aggregate_function_set(void **set);
int duckdb_add_aggregate_function_to_set(void *set, void *function);
int duckdb_register_aggregate_function_set(void *connection, void *set);

uint64_t strataStateSize(void *info);
void strataClearState(void *info, uintptr_t *state);
void strataUpdate(void *info, void *chunk, uintptr_t **states);
void strataCombine(void *info, uintptr_t **from, uintptr_t **into, uint64_t count);
void strataFinalize(void *info, uintptr_t **states, void *result, uint64_t count, uint64_t offset);
void strataDestroy(uintptr_t **states, uint64_t count);
void strataRelease(uintptr_t info);
*/
import "C"

import (
	"fmt"
	"math"
	"runtime"
	"runtime/cgo"
	"runtime/metrics"
	"slices"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/sketch"
)

// An accumulator is an aggregate's state for one group. It sees no row with a null argument.
type accumulator interface {
	add(args []vector, row int) error
	// merge must leave other's content as it is: a window uses one state many times.
	merge(other accumulator) error
	// result is a []byte, a float64, or nil.
	result() (any, error)
}

// An aggregate is one form of an aggregate function.
type aggregate struct {
	parameters []mapping.Type
	returns    mapping.Type
	start      func() accumulator
	// memoryBytes bounds the Go heap, which DuckDB's own limit does not see.
	memoryBytes int64
}

func registerAggregate(connection mapping.Connection, name string, forms ...*aggregate) error {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	set := C.duckdb_create_aggregate_function_set(cName)
	defer C.duckdb_destroy_aggregate_function_set(&set)
	for _, form := range forms {
		function := C.duckdb_create_aggregate_function()
		C.duckdb_aggregate_function_set_name(function, cName)
		for _, kind := range form.parameters {
			parameter := mapping.CreateLogicalType(kind)
			C.duckdb_aggregate_function_add_parameter(function, parameter.Ptr)
			mapping.DestroyLogicalType(&parameter)
		}
		returns := mapping.CreateLogicalType(form.returns)
		C.duckdb_aggregate_function_set_return_type(function, returns.Ptr)
		mapping.DestroyLogicalType(&returns)
		C.duckdb_aggregate_function_set_functions(function, C.strataStateSize, C.strataClearState, C.strataUpdate, C.strataCombine, C.strataFinalize)
		C.duckdb_aggregate_function_set_destructor(function, C.strataDestroy)
		C.duckdb_aggregate_function_set_extra_info(function, C.uintptr_t(cgo.NewHandle(form)), C.strataRelease)
		C.duckdb_add_aggregate_function_to_set(set, function)
		C.duckdb_destroy_aggregate_function(&function)
	}
	if C.duckdb_register_aggregate_function_set(connection.Ptr, set) != 0 {
		return fmt.Errorf("DuckDB refuses the function %s", name)
	}
	return nil
}

// guarded runs a callback. A panic would otherwise end the process.
func guarded(info unsafe.Pointer, work func(*aggregate) error) {
	err := recovering(func() error {
		return work(cgo.Handle(C.duckdb_aggregate_function_get_extra_info(info)).Value().(*aggregate))
	})
	if err != nil {
		message := C.CString(err.Error())
		defer C.free(unsafe.Pointer(message))
		C.duckdb_aggregate_function_set_error(info, message)
	}
}

func recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

func (a *aggregate) stateAt(handle *C.uintptr_t, own *stock) (*state, error) {
	if *handle != 0 {
		return states.at(uintptr(*handle)), nil
	}
	number := states.add(own, a.start())
	*handle = C.uintptr_t(number)
	// Only a sketch may be large from its first row on, and only a Bloom filter huge.
	if s, isSketch := states.at(number).accumulator.(*sketcher); isSketch && (number%64 == 0 || s.kind == sketch.KindBloom) {
		return states.at(number), a.checkMemory()
	}
	return states.at(number), nil
}

func heapBytes() int64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return int64(heap[0].Value.Uint64())
}

func (a *aggregate) checkMemory() error {
	if heapBytes() <= a.memoryBytes {
		return nil
	}
	runtime.GC()
	// Without some room to spare, nearly every further row would start a collection.
	if heapBytes() > a.memoryBytes*3/4 {
		return fmt.Errorf("the sketches or bounds need more than %d MiB; use fewer groups or smaller sketches, or raise -max-memory", a.memoryBytes>>20)
	}
	return nil
}

//export strataStateSize
func strataStateSize(unsafe.Pointer) C.uint64_t { return C.sizeof_uintptr_t }

//export strataUpdate
func strataUpdate(info, input unsafe.Pointer, handles **C.uintptr_t) {
	guarded(info, func(a *aggregate) error {
		chunk, args := mapping.DataChunk{Ptr: input}, make([]vector, len(a.parameters))
		for i := range args {
			args[i] = viewOf(mapping.DataChunkGetVector(chunk, mapping.IdxT(i)))
		}
		nullable := slices.DeleteFunc(slices.Clone(args), func(v vector) bool { return v.valid == nil })
		var own stock
		defer states.release(&own)
		var last *C.uintptr_t
		var s *state
		for row, handle := range unsafe.Slice(handles, mapping.DataChunkGetSize(chunk)) {
			if slices.ContainsFunc(nullable, func(v vector) bool { return v.isNull(row) }) {
				continue
			}
			var err error
			if handle != last {
				s, err = a.stateAt(handle, &own)
				last = handle
			}
			if err == nil {
				err = s.add(args, row)
			}
			if err != nil {
				return err
			}
		}
		return a.checkMemory()
	})
}

//export strataCombine
func strataCombine(info unsafe.Pointer, from, into **C.uintptr_t, count C.uint64_t) {
	guarded(info, func(a *aggregate) error {
		var own stock
		defer states.release(&own)
		for i, handle := range unsafe.Slice(from, count) {
			if *handle == 0 {
				continue
			}
			target, err := a.stateAt(unsafe.Slice(into, count)[i], &own)
			if err == nil {
				err = states.at(uintptr(*handle)).mergeInto(target)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *state) mergeInto(target *state) error {
	s.Lock()
	defer s.Unlock()
	return target.merge(s.accumulator)
}

//export strataFinalize
func strataFinalize(info unsafe.Pointer, handles **C.uintptr_t, result unsafe.Pointer, count, offset C.uint64_t) {
	guarded(info, func(*aggregate) (err error) {
		out := mapping.Vector{Ptr: result}
		mapping.VectorEnsureValidityWritable(out)
		view := viewOf(out)
		for i, handle := range unsafe.Slice(handles, count) {
			var value any
			if *handle != 0 {
				if value, err = states.at(uintptr(*handle)).result(); err != nil {
					return err
				}
			}
			row := int(offset) + i
			if data, ok := value.([]byte); ok {
				mapping.VectorAssignStringElementLen(out, mapping.IdxT(row), data)
			} else if number, ok := value.(float64); ok && !math.IsNaN(number) {
				*at[float64](view, row) = number
			} else {
				view.setNull(row)
			}
		}
		return nil
	})
}

//export strataDestroy
func strataDestroy(handles **C.uintptr_t, count C.uint64_t) {
	var own stock
	defer states.release(&own)
	for _, handle := range unsafe.Slice(handles, count) {
		if *handle != 0 {
			states.remove(&own, uintptr(*handle))
			*handle = 0
		}
	}
}

//export strataRelease
func strataRelease(info C.uintptr_t) { cgo.Handle(info).Delete() }
