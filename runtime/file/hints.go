package file

import (
	"strconv"

	"tallympi/runtime/comm"
	"tallympi/runtime/info"
)

// hints are the same on all ranks, but for sieving.
type hints struct {
	aggregate   bool  // collective_buffering
	aggregators int64 // cb_nodes
	window      int64 // cb_buffer_size
	sieving     bool  // data_sieving
}

const (
	minWindow = 64
	maxWindow = 256 << 20
	// A local file system copies the window, which is quickest while that is in the cache.
	localWindow  = 1 << 20
	remoteWindow = 16 << 20
	// With several aggregators, some gather while others write.
	minAggregators = 4
)

func defaultHints(local bool, hosts, ranks int64) hints {
	h := hints{aggregate: true, aggregators: min(max(hosts, minAggregators), ranks), window: remoteWindow, sieving: true}
	if local {
		h.window = localWindow
	}
	return h
}

// SetHints is MPI_File_set_info. Where ranks differ, the greatest value holds.
func (f *File) SetHints(given *info.Info) error {
	f.drain()
	h := f.hints
	if on, ok := given.Bool("collective_buffering"); ok {
		h.aggregate = on
	}
	if n, ok := given.Int("cb_nodes"); ok && n > 0 {
		h.aggregators = min(n, int64(f.comm.Size()))
	}
	if n, ok := given.Int("cb_buffer_size"); ok && n > 0 {
		h.window = min(max(n, minWindow), maxWindow)
	}
	if on, ok := given.Bool("data_sieving"); ok {
		h.sieving = on
	}
	aggregate, aggregators, window := term{value: number(h.aggregate)}, term{value: h.aggregators}, term{value: h.window}
	if err := f.agree(nil, &aggregate, &aggregators, &window); err != nil {
		return err
	}
	f.hints = hints{aggregate.value != 0, aggregators.value, window.value, h.sieving}
	return nil
}

// Hints returns the hints in use.
func (f *File) Hints() *info.Info {
	return info.Of(
		"filename", f.disk.name,
		"collective_buffering", strconv.FormatBool(f.hints.aggregate),
		"cb_nodes", strconv.FormatInt(f.hints.aggregators, 10),
		"cb_buffer_size", strconv.FormatInt(f.hints.window, 10),
		"data_sieving", strconv.FormatBool(f.hints.sieving),
		"mpi_memory_alloc_kinds", comm.MemoryKinds,
	)
}

// permissions are those of a new file, before the umask.
func permissions(given *info.Info) uint32 {
	text, _ := given.Get("file_perm")
	if octal, err := strconv.ParseUint(text, 8, 12); err == nil {
		return uint32(octal)
	}
	return 0o666
}
