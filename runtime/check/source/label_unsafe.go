package source

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// LabelMark makes a site of the address of a Tally_Place. No address in a program has this bit.
const LabelMark = 1 << 63

// label is Tally_Place, by which an interpreter names the script's line. It never changes, and is never freed.
type label struct {
	call, file *byte
	line       int32
}

// IsLabel says whether a site is a script's.
func IsLabel(site uintptr) bool { return site&LabelMark != 0 }

func readLabel(site uintptr) Origin {
	l := (*label)(unsafe.Add(nil, site&^LabelMark))
	return Origin{Path: unix.BytePtrToString(l.file), Line: max(int(l.line), 0), Call: unix.BytePtrToString(l.call)}
}
