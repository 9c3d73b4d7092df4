package source

import "debug/dwarf"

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
