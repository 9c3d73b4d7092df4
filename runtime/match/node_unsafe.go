package match

import "unsafe"

func receiveOf(e *entry) *Receive { return (*Receive)(unsafe.Pointer(e)) }

func arrivalOf(e *entry, p pattern) *Arrival {
	if e == nil {
		return nil
	}
	return (*Arrival)(unsafe.Add(unsafe.Pointer(e), -int(p)*int(unsafe.Sizeof(*e))))
}
