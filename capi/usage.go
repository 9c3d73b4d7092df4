package main

import (
	"unsafe"

	"tallympi/runtime/ledger"
	"tallympi/runtime/mpierr"
)

// usage is Tally_Usage.
type usage struct {
	purpose                   [64]byte
	objects, bytes, peakBytes int64
}

func tallyLedgerLine(index int, into unsafe.Pointer) (bool, error) {
	if index < 0 || into == nil {
		return false, mpierr.New(mpierr.Arg, "the index %d is negative, or the usage is a null pointer", index)
	}
	if index >= int(ledger.Purposes) {
		return false, nil
	}
	purpose := ledger.Purpose(index)
	held, line := engine.Ledger().Entry(purpose), (*usage)(into)
	*line = usage{objects: held.Objects, bytes: held.Bytes, peakBytes: held.PeakBytes}
	copy(line.purpose[:len(line.purpose)-1], purpose.String())
	return true, nil
}
