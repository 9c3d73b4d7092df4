package source

import (
	"bytes"
	"debug/dwarf"
	encoding "encoding/binary"
)

// line does not use LineReader.SeekPC, which expects rising addresses; optimized code has main before the rest.
func (b *binary) line(address uint64) (dwarf.LineEntry, bool) {
	row, next := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	unit, _ := b.unit(address)
	if unit == nil {
		return row, false
	}
	if table, ok := unit.Val(dwarf.AttrStmtList).(int64); !ok || !hasSaneCounts(b.lines[table:]) {
		return row, false
	}
	lines, _ := b.debug.LineReader(unit)
	for ; lines != nil && lines.Next(&next) == nil; row = next {
		if !row.EndSequence && row.Address <= address && address < next.Address {
			return row, true
		}
	}
	return row, false
}

// hasSaneCounts reads the header of a line table as far as its number of files. LineReader allocates for the counts
// of DWARF 5 before it reads on, and running out of memory is no panic that can be recovered. A short table panics here.
func hasSaneCounts(table []byte) bool {
	const formString, formStrp, formLineStrp = 0x08, 0x0e, 0x1f
	limit, offsetBytes := uint64(len(table)), 4
	if encoding.LittleEndian.Uint32(table) == 1<<32-1 {
		table, offsetBytes = table[8:], 8
	}
	if version := encoding.LittleEndian.Uint16(table[4:]); version < 5 {
		return true
	}
	table = table[8+offsetBytes+5:] // at the number of standard opcodes, plus one
	table = table[table[0]:]
	number := func() uint64 {
		n, length := encoding.Uvarint(table)
		if table = table[length:]; length == 0 {
			return limit
		}
		return n
	}
	formats := func() (forms []uint64) {
		count := table[0]
		for table = table[1:]; count > 0; count-- {
			number()
			forms = append(forms, number())
		}
		return forms
	}
	forms, folders := formats(), number()
	for i := uint64(0); i < folders && folders < limit; i++ {
		for _, form := range forms {
			switch form {
			case formString:
				table = table[bytes.IndexByte(table, 0)+1:]
			case formStrp, formLineStrp:
				table = table[offsetBytes:]
			default:
				return false
			}
		}
	}
	formats()
	return folders < limit && number() < limit
}
