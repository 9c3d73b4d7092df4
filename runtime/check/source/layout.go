package source

import (
	"debug/dwarf"
	"iter"
)

// deepest bounds every descent into a type, as damaged data can make one contain itself.
const deepest = 32

// ctype is a type of the program, read as far as it is asked for. dwarf.Data.Type would read all that
// the type can reach, and overflows the stack on a cycle. The zero value is an unknown type.
type ctype struct {
	debug *dwarf.Data
	entry *dwarf.Entry
}

func entryAt(debug *dwarf.Data, reference any) *dwarf.Entry {
	offset, ok := reference.(dwarf.Offset)
	if !ok {
		return nil
	}
	reader := debug.Reader()
	reader.Seek(offset)
	entry, _ := reader.Next()
	return entry
}

// typeOf follows a reference to a type, past typedefs and qualifiers.
func typeOf(debug *dwarf.Data, reference any) ctype {
	for range deepest {
		entry := entryAt(debug, reference)
		if entry == nil {
			break
		}
		switch entry.Tag {
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
			reference = entry.Val(dwarf.AttrType)
		default:
			return ctype{debug, entry}
		}
	}
	return ctype{}
}

func (t ctype) is(tag dwarf.Tag) bool { return t.entry != nil && t.entry.Tag == tag }

func (t ctype) isRecord() bool { return t.is(dwarf.TagStructType) || t.is(dwarf.TagClassType) }

// inner returns an array's element, a pointer's target or a member's type.
func (t ctype) inner() ctype { return typeOf(t.debug, t.entry.Val(dwarf.AttrType)) }

func (t ctype) number(attribute dwarf.Attr) (int64, bool) {
	n, ok := t.entry.Val(attribute).(int64)
	return n, ok
}

func (t ctype) children() iter.Seq[ctype] {
	return func(yield func(ctype) bool) {
		reader := t.debug.Reader()
		reader.Seek(t.entry.Offset)
		if _, err := reader.Next(); err != nil || !t.entry.Children {
			return
		}
		for child, _ := reader.Next(); child != nil && child.Tag != 0 && yield(ctype{t.debug, child}); child, _ = reader.Next() {
			skipChildren(reader, child)
		}
	}
}

// skipChildren never goes back, as Reader.SkipChildren would for a damaged sibling link.
func skipChildren(reader *dwarf.Reader, entry *dwarf.Entry) {
	if sibling, ok := entry.Val(dwarf.AttrSibling).(dwarf.Offset); ok && sibling > entry.Offset {
		reader.Seek(sibling)
		return
	}
	for depth := 0; entry != nil; entry, _ = reader.Next() {
		if entry.Children {
			depth++
		} else if entry.Tag == 0 {
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

// size is 0 if it is not fixed, as for an array of variable length, or a struct that ends in a flexible one.
func (t ctype) size() int64 {
	items := int64(1)
	for depth := 0; t.is(dwarf.TagArrayType) && depth < deepest; depth, t = depth+1, t.inner() {
		items *= t.length()
	}
	if t.entry == nil || t.isFlexible() {
		return 0
	}
	bytes, _ := t.number(dwarf.AttrByteSize)
	if t.is(dwarf.TagPointerType) {
		bytes = pointerBytes
	}
	return max(items*bytes, 0)
}

func (t ctype) length() int64 {
	length := int64(1)
	for dimension := range t.children() {
		count, _ := dimension.number(dwarf.AttrCount)
		if last, ok := dimension.number(dwarf.AttrUpperBound); ok {
			count = last + 1
		}
		length *= count
	}
	return length
}

func (t ctype) isFlexible() bool {
	var last ctype
	if t.isRecord() {
		for member := range t.children() {
			if member.is(dwarf.TagMember) {
				last = member
			}
		}
	}
	return last.entry != nil && last.inner().is(dwarf.TagArrayType) && last.inner().length() == 0
}

// memberAt returns the member or base class of a record that holds an offset, and where that starts.
func (t ctype) memberAt(offset int64) (ctype, int64) {
	for member := range t.children() {
		start, placed := member.number(dwarf.AttrDataMemberLoc)
		if placed && member.entry.Val(dwarf.AttrBitSize) == nil && start <= offset && offset < start+member.inner().size() {
			return member.inner(), start
		}
	}
	return ctype{}, 0
}

// Encoding says what kind of number a scalar is.
type Encoding uint8

// The encodings.
const (
	Signed Encoding = iota + 1
	Unsigned
	Real
)

// Scalar is a number in the program's memory.
type Scalar struct {
	Type     string
	Encoding Encoding
	Size     int64
	// Into is how far into the number the offset is that found it.
	Into int64
}

// ScalarAt returns the number at an offset in an array of such variables. It finds none in memory
// that may hold anything, such as padding, a union or an array of bytes.
func (v Variable) ScalarAt(offset int64) (scalar Scalar, found bool) {
	survive(func() { scalar = v.ownType.scalarAt(offset) })
	return scalar, scalar.Encoding != 0
}

func (t ctype) scalarAt(offset int64) Scalar {
	for range deepest {
		size := t.size()
		if size == 0 {
			break
		}
		switch offset %= size; {
		case t.is(dwarf.TagArrayType):
			if t = t.inner(); t.size() == 1 {
				return Scalar{}
			}
		case t.isRecord():
			member, start := t.memberAt(offset)
			t, offset = member, offset-start
		default:
			const float, signed, signedChar, unsigned, unsignedChar = 4, 5, 6, 7, 8
			encodings := map[int64]Encoding{float: Real, signed: Signed, signedChar: Signed, unsigned: Unsigned, unsignedChar: Unsigned}
			if code, _ := t.number(dwarf.AttrEncoding); t.is(dwarf.TagBaseType) {
				name, _ := t.entry.Val(dwarf.AttrName).(string)
				return Scalar{name, encodings[code], size, offset}
			}
			return Scalar{}
		}
	}
	return Scalar{}
}
