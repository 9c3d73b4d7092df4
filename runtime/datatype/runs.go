package datatype

import "iter"

// Runs yields the displacement from Base and the length of each run of memory that holds the
// given range of the packed stream, in the stream's order. Runs that touch are yielded as one.
func (b Buffer) Runs(offset, bytes int64) iter.Seq2[int64, int64] {
	return func(yield func(displacement, length int64) bool) { b.Type.eachRun(b.Count, offset, bytes, yield) }
}

func (t *Type) eachRun(count, offset, bytes int64, yield func(displacement, length int64) bool) {
	if bytes == 0 {
		return
	}
	w := walker{left: bytes}
	all := t.items(count)
	if w.step(&all, 0, offset, yield); w.length > 0 {
		yield(w.start, w.length)
	}
}

// A walker holds back each run until it knows that the next does not continue it.
type walker struct {
	start, length int64
	left          int64
}

func (w *walker) step(s *step, at, skip int64, yield func(int64, int64) bool) {
	var i int64
	if skip > 0 {
		i, skip = skip/s.bytes, skip%s.bytes
	}
	for at += s.offset + i*s.stride; i < s.count && w.left > 0; i, at, skip = i+1, at+s.stride, 0 {
		if s.body != nil {
			steps, skip := s.body.seek(skip)
			for j := 0; j < len(steps) && w.left > 0; j, skip = j+1, 0 {
				w.step(&steps[j], at, skip, yield)
			}
			continue
		}
		if at+skip != w.start+w.length {
			if w.length > 0 && !yield(w.start, w.length) {
				*w = walker{}
				return
			}
			w.start, w.length = at+skip, 0
		}
		n := min(s.bytes-skip, w.left)
		w.length += n
		w.left -= n
	}
}
