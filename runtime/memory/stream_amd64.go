package memory

// streamLines copies one or more whole cache lines with non-temporal stores, and orders them before later stores.
//
//go:noescape
func streamLines(dst, src []byte)
