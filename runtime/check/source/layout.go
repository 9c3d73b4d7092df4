package source

import (
	"debug/dwarf"
	"slices"
)

// deepest bounds every descent into a type, as damaged data can make one contain itself.
const deepest = 32

// bare strips typedefs and qualifiers.
func bare(t dwarf.Type) dwarf.Type {
	for range deepest {
		switch outer := t.(type) {
		case *dwarf.TypedefType:
			t = outer.Type
		case *dwarf.QualType:
			t = outer.Type
		default:
			return t
		}
	}
	return nil
}

// hasFixedSize says whether Size is safe to call and tells the truth, which it does not for a flexible array.
func hasFixedSize(t dwarf.Type) bool {
	for range deepest {
		switch outer := bare(t).(type) {
		case nil:
			return false
		case *dwarf.ArrayType:
			if t = outer.Type; outer.Count <= 0 {
				return false
			}
		case *dwarf.StructType:
			if last := len(outer.Field) - 1; last >= 0 {
				if array, ok := bare(outer.Field[last].Type).(*dwarf.ArrayType); ok && array.Count <= 0 {
					return false
				}
			}
			return outer.Size() > 0
		default:
			return outer.Size() > 0
		}
	}
	return false
}

// ScalarAt returns the innermost member at an offset in an array of t, and how far into it the offset is.
// It returns nil for memory that may hold anything: padding, a union, a base class, an array of bytes.
func ScalarAt(t dwarf.Type, offset int64) (scalar dwarf.Type, into int64) {
	for range deepest {
		if !hasFixedSize(t) {
			break
		}
		offset %= t.Size()
		switch outer := bare(t).(type) {
		case *dwarf.ArrayType:
			if t = outer.Type; t.Size() == 1 {
				return nil, 0
			}
		case *dwarf.StructType:
			i := slices.IndexFunc(outer.Field, func(f *dwarf.StructField) bool {
				return f.BitSize == 0 && hasFixedSize(f.Type) && f.ByteOffset <= offset && offset < f.ByteOffset+f.Type.Size()
			})
			if i < 0 || outer.Kind == "union" {
				return nil, 0
			}
			t, offset = outer.Field[i].Type, offset-outer.Field[i].ByteOffset
		default:
			return outer, offset
		}
	}
	return nil, 0
}
