package bridge

/*
#include "bridge.h"

extern uintptr_t __asan_region_is_poisoned(uintptr_t address, size_t bytes) __attribute__((weak));

static int sanitized(void) { return __asan_region_is_poisoned != NULL; }

static uintptr_t poisoned(uintptr_t address, size_t bytes) { return __asan_region_is_poisoned(address, bytes); }
*/
import "C"

// Sanitized says whether the process runs under AddressSanitizer.
func Sanitized() bool { return C.sanitized() != 0 }

// Poisoned returns the first byte of a range that AddressSanitizer forbids, or 0. The process is Sanitized.
func Poisoned(address uintptr, bytes int64) uintptr {
	return uintptr(C.poisoned(C.uintptr_t(address), C.size_t(bytes)))
}

// MaxFrames and StackBytes describe struct tally_stack.
const (
	MaxFrames  = C.TALLY_MAX_FRAMES
	StackBytes = C.sizeof_struct_tally_stack
)
