package main

import (
	"tallympi/runtime/datatype"
	"tallympi/runtime/mpierr"
)

// constructed records which form of a constructor was called, for MPI_Type_get_contents.
func (c *call) constructed(t *datatype.Type, err error) (*datatype.Type, error) {
	if err == nil && c.large() {
		t.MarkLarge()
	}
	return t, err
}

func mpiTypeContiguous(c *call, count int64, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.Contiguous(count, old))
}

func mpiTypeVector(c *call, count, length, stride int64, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.Vector(count, length, stride, old))
}

func mpiTypeCreateHvector(c *call, count, length, stride int64, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.HVector(count, length, stride, old))
}

func mpiTypeIndexed(c *call, _ int, lengths, displacements integers, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.Indexed(lengths.int64s(), displacements.int64s(), old))
}

func mpiTypeCreateHindexed(c *call, _ int, lengths integers, displacements []int64, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.HIndexed(lengths.int64s(), displacements, old))
}

func mpiTypeCreateIndexedBlock(c *call, _ int, length int64, displacements integers, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.IndexedBlock(length, displacements.int64s(), old))
}

func mpiTypeCreateHindexedBlock(c *call, _ int, length int64, displacements []int64, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.HIndexedBlock(length, displacements, old))
}

func mpiTypeCreateStruct(c *call, _ int, lengths integers, displacements []int64, types []*datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.Struct(lengths.int64s(), displacements, types))
}

func mpiTypeCreateSubarray(c *call, _ int, sizes, subsizes, starts integers, order int64, old *datatype.Type) (*datatype.Type, error) {
	return c.constructed(datatype.Subarray(sizes.int64s(), subsizes.int64s(), starts.int64s(), order, old))
}

func mpiTypeCreateDarray(c *call, size, rank int64, _ int, sizes, kinds, blocks, processes integers, order int64,
	old *datatype.Type,
) (*datatype.Type, error) {
	return c.constructed(datatype.Darray(size, rank, datatype.Distribution{
		Sizes: sizes.int64s(), Kinds: kinds.int64s(), Blocks: blocks.int64s(), Processes: processes.int64s(), Order: order,
	}, old))
}

func mpiTypeCreateResized(c *call, old *datatype.Type, lb, extent int64) (*datatype.Type, error) {
	return c.constructed(datatype.Resized(old, lb, extent))
}

func mpiTypeDup(c *call, old *entry[datatype.Type]) (handle, error) {
	t, err := datatype.Dup(old.object)
	if err != nil {
		return 0, err
	}
	h, err := datatypes.add(c, t)
	if err != nil {
		return 0, err
	}
	if err := old.copyAttributes(datatypes.recordOf(h)); err != nil {
		datatypes.discard(h)
		return 0, err
	}
	return h, nil
}

func mpiTypeCommit(t *entry[datatype.Type]) { t.object.Commit() }

func mpiTypeFree(t *entry[datatype.Type]) error {
	if t.predefined() {
		return mpierr.New(mpierr.Type, "%v is predefined, and cannot be freed", t.object)
	}
	if err := t.deleteAttributes(); err != nil {
		return err
	}
	return datatypes.remove(t)
}

func mpiTypeMatchSize(class, size int64) (*datatype.Type, error) {
	return datatype.MatchSize(class, size)
}

func mpiTypeGetValueIndex(value, index *datatype.Type) *datatype.Type {
	return datatype.PairOf(value, index)
}

// The types of Fortran's kinds are predefined on first use, with handles above the named types'.
const (
	firstKindType = 0x400
	maxKindTypes  = 0x1000 - firstKindType
)

type kindParameters struct {
	combiner                 datatype.Combiner
	precision, exponentRange int64
}

var kindTypes = map[kindParameters]*datatype.Type{}

func (p kindParameters) define(t *datatype.Type, err error) (*datatype.Type, error) {
	switch {
	case err != nil || kindTypes[p] != nil:
		return kindTypes[p], err
	case len(kindTypes) == maxKindTypes:
		return nil, mpierr.New(mpierr.NoMem, "a program may use at most %d different precisions and ranges", maxKindTypes)
	}
	t.Handle = uint32(firstKindType + len(kindTypes))
	datatypes.define(handle(t.Handle), t)
	kindTypes[p] = t
	return t, nil
}

func mpiTypeCreateF90Integer(exponentRange int64) (*datatype.Type, error) {
	return kindParameters{datatype.CombinerF90Integer, 0, exponentRange}.define(datatype.F90Integer(exponentRange))
}

func mpiTypeCreateF90Real(precision, exponentRange int64) (*datatype.Type, error) {
	return kindParameters{datatype.CombinerF90Real, precision, exponentRange}.define(datatype.F90Real(precision, exponentRange))
}

func mpiTypeCreateF90Complex(precision, exponentRange int64) (*datatype.Type, error) {
	return kindParameters{datatype.CombinerF90Complex, precision, exponentRange}.define(datatype.F90Complex(precision, exponentRange))
}
