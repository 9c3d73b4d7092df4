package main

import (
	"slices"
	"strings"

	"tallympi/capi/api"
)

// foreign is another MPI's ABI, as its templates want it.
type foreign struct {
	*api.ABI
	Handles      []*api.Kind    // that have predefined objects
	Enumerations []*enumeration // the other kinds whose constants differ
	Functions    []*translation
}

// enumeration maps the constants of a kind to the standard ABI's.
type enumeration struct {
	*api.Kind
	Bits    bool // values are sets of flags
	Pairs   []pair
	Nearest []pair // for results only
}

type pair struct{ Theirs, Ours string }

func newForeign(m *model, abi *api.ABI) *foreign {
	f := newConversions(m, abi)
	for _, form := range m.Forms {
		f.Functions = append(f.Functions, f.translate(form)...)
	}
	return f
}

func newConversions(m *model, abi *api.ABI) *foreign {
	f := &foreign{ABI: abi}
	for _, kind := range m.Kinds {
		switch e := enumerate(abi, kind); {
		case isObject(kind):
			f.Handles = append(f.Handles, kind)
		case e != nil:
			f.Enumerations = append(f.Enumerations, e)
		}
	}
	return f
}

// isObject reports whether a kind is a handle, other than the tool interface's.
func isObject(kind *api.Kind) bool {
	return kind.Class == api.Handle && !strings.HasPrefix(kind.Type, "MPI_T_")
}

// enumerate returns nil for a kind that needs no translation.
func enumerate(abi *api.ABI, kind *api.Kind) *enumeration {
	e := &enumeration{Kind: kind, Bits: kind.Name == "amode" || kind.Name == "assert"}
	for _, v := range abi.Values {
		switch p := (pair{v.Theirs, v.Value}); {
		case v.Kind != kind, kind.Name == "int", kind.Class == api.Status, v.Name == "MPI_ERR_LASTCODE":
		case v.Nearest:
			e.Nearest = append(e.Nearest, p)
		default:
			e.Pairs = append(e.Pairs, p)
		}
	}
	differs := slices.ContainsFunc(e.Pairs, func(p pair) bool { return p.Theirs != p.Ours })
	if !differs && (e.Pairs == nil || kind.Class != api.Integer) {
		return nil
	}
	if !e.Bits {
		e.completePermutation()
	}
	return e
}

// completePermutation keeps a value that is invalid in their ABI from passing for one of our constants.
func (e *enumeration) completePermutation() {
	var onlyOurs, onlyTheirs []string
	for _, p := range e.Pairs {
		if !slices.ContainsFunc(e.Pairs, func(q pair) bool { return q.Theirs == p.Ours }) {
			onlyOurs = append(onlyOurs, p.Ours)
		}
		if !slices.ContainsFunc(e.Pairs, func(q pair) bool { return q.Ours == p.Theirs }) {
			onlyTheirs = append(onlyTheirs, p.Theirs)
		}
	}
	for i := range onlyOurs {
		e.Pairs = append(e.Pairs, pair{Theirs: onlyOurs[i], Ours: onlyTheirs[i]})
	}
}

// Negative reports whether all constants are negative, so that one test passes any real rank or tag.
func (e *enumeration) Negative() bool {
	return !slices.ContainsFunc(slices.Concat(e.Pairs, e.Nearest), func(p pair) bool {
		return !strings.HasPrefix(p.Theirs, "-") || !strings.HasPrefix(p.Ours, "-")
	})
}

// Results returns the pairs that translate results.
func (e *enumeration) Results() []pair {
	exact := slices.DeleteFunc(slices.Clone(e.Pairs), func(p pair) bool {
		return slices.ContainsFunc(e.Nearest, func(q pair) bool { return q.Ours == p.Ours })
	})
	return append(exact, e.Nearest...)
}

func (f *foreign) enumerates(kind string) bool {
	return slices.ContainsFunc(f.Enumerations, func(e *enumeration) bool { return e.Name == kind })
}

// Objects returns the predefined handles.
func (f *foreign) Objects() []api.Value {
	return slices.DeleteFunc(slices.Clone(f.Values), func(v api.Value) bool { return !isObject(v.Kind) })
}
