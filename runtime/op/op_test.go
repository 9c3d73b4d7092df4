package op

import (
	"testing"

	"github.com/stretchr/testify/require"

	"tallympi/runtime/datatype"
)

func TestEveryAllowedTypeHasAKernel(t *testing.T) {
	allowed := 0
	for _, o := range byHandle {
		for dt := range datatype.AllNamed() {
			if o == nil || o.Check(dt) != nil {
				continue
			}
			allowed++
			zeros, result := make([]byte, 3*dt.Extent()), make([]byte, 3*dt.Extent())
			o.Combine(datatype.Bytes(result).Base, datatype.Bytes(zeros).Base, datatype.Bytes(zeros).Base, 3, dt)
			require.Equal(t, zeros, result, "%v on %v", o, dt)
		}
	}
	require.Greater(t, allowed, 300)
}
