package memory

import (
	"fmt"
	"math"
	"os"
)

// LastCacheBytes returns the size of the first processor's largest cache, or a huge one if the system does not say.
func LastCacheBytes() int64 {
	bytes := int64(math.MaxInt64)
	for index := 0; ; index++ {
		text, err := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu0/cache/index%d/size", index))
		if err != nil {
			return bytes
		}
		var kib int64
		if _, err := fmt.Sscanf(string(text), "%dK", &kib); err == nil {
			bytes = kib << 10
		}
	}
}

// CopyPastCache is copy for a destination that would not stay in cache anyway, and so need not be read into it first.
// The two have the same length.
func CopyPastCache(dst, src []byte) {
	const line = 64
	head := min(int(-Address(dst)&(line-1)), len(dst))
	end := head + (len(dst)-head)&^(line-1)
	copy(dst[:head], src)
	if end > head {
		streamLines(dst[head:end], src[head:end])
	}
	copy(dst[end:], src[end:])
}
