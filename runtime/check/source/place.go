// Package source finds the user's file, line and variables behind an address of this process.
// It makes do with what a binary has: DWARF, else symbols, else only its name.
package source

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Origin names a place without reading the binary. It means the same to every process that sees the same files.
type Origin struct {
	Path   string // of a binary, or of a script
	Offset uint64 // of a return address in the binary's file; 0 in a script
	Line   int    // in a script
	Call   string // the name that a script used for the call
}

// Place is all that is known of a place in the user's program. The zero value is an unknown place.
type Place struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	Binary   string `json:"binary,omitempty"`
	// Offset counts from the start of Function, or else of Binary. It is set only if there is no Line.
	Offset uint64 `json:"offset,omitempty"`
}

// String is the shortest form that finds the place, such as "solver.c:88".
func (p Place) String() string {
	switch {
	case p.Line != 0 && p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	case p.Line != 0:
		return fmt.Sprintf("%s:%d", Escape(filepath.Base(p.File)), p.Line)
	case p.Function != "":
		return fmt.Sprintf("%s+%#x", Escape(p.Function), p.Offset)
	case p.Binary != "":
		return fmt.Sprintf("%s+%#x", Escape(filepath.Base(p.Binary)), p.Offset)
	}
	return "an unknown place"
}

// Escape keeps a user's text on one line, and out of a terminal's controls.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
