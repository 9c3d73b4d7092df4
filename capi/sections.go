package main

import (
	"unsafe"

	"tallympi/runtime/datatype"
	"tallympi/runtime/mpierr"
)

// descriptor is how gfortran passes an array of any rank. bindings/fortran/fortran.h has its twin.
type descriptor struct {
	_            [2]uintptr
	elementBytes int64
	_            int32
	rank         int8
	span         int64 // the unit of strides, in bytes
	dimensions   [15]struct{ stride, lower, upper int64 }
}

// tallyArraySection returns a type for what count items of t would cover if the section were contiguous.
func tallyArraySection(_ handle, array unsafe.Pointer, count int64, t *datatype.Type, allowed bool) (*datatype.Type, error) {
	d := (*descriptor)(array)
	switch {
	case !allowed:
		return nil, mpierr.New(mpierr.Buffer, "this call goes on after it returns, and needs a contiguous array, not a section with gaps")
	case t.Extent() <= 0 || d.elementBytes%t.Extent() != 0 || t.LB() != 0:
		return nil, mpierr.New(mpierr.Type, "an array section with gaps needs a datatype that divides its %d-byte elements, and %v does not",
			d.elementBytes, t)
	}
	// Each level is a whole slice of the section: an item, an element, a column, and so on.
	type level struct {
		slice         *datatype.Type
		items, stride int64
	}
	levels := []level{{t, 1, t.Extent()}}
	length := d.elementBytes / t.Extent()
	for _, dimension := range d.dimensions[:d.rank] {
		inner := levels[len(levels)-1]
		slice, err := datatype.HVector(length, 1, inner.stride, inner.slice)
		if err != nil {
			return nil, err
		}
		levels = append(levels, level{slice, inner.items * length, dimension.stride * d.span})
		length = dimension.upper - dimension.lower + 1
	}
	if room := levels[d.rank].items * length; count < 0 || count > room {
		return nil, mpierr.New(mpierr.Count, "the count is %d, and the array section holds %d items", count, room)
	}
	var lengths, displacements []int64
	var parts []*datatype.Type
	for i, at := int(d.rank), int64(0); i >= 0; i-- {
		whole := count / levels[i].items
		part, err := datatype.HVector(whole, 1, levels[i].stride, levels[i].slice)
		if err != nil {
			return nil, err
		}
		lengths, displacements, parts = append(lengths, 1), append(displacements, at), append(parts, part)
		count, at = count%levels[i].items, at+whole*levels[i].stride
	}
	section, err := datatype.Struct(lengths, displacements, parts)
	if err == nil {
		section.Commit()
	}
	return section, err
}
