package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tallympi/capi/api"
)

// fortranABI returns the constants of an ABI's Fortran side, or of ours if there is none.
// Sentinels and the room of strings are left to the code that takes Fortran's arguments.
func fortranABI(table *api.Table, from *api.ABI) *api.ABI {
	abi := &api.ABI{Name: "fortran_standard"}
	if from != nil {
		abi.Name = "fortran_" + from.Name
	}
	for _, c := range table.Constants {
		value := api.Value{Constant: c, Theirs: c.Value}
		switch class := c.Kind.Class; {
		case c.Alias(), class == api.Callback, class == api.Other, c.Array && class != api.Status, class == api.Handle && !isObject(c.Kind):
			continue
		case from == nil, class == api.Pointer, class == api.Status, strings.HasPrefix(c.Name, "MPI_MAX_"):
		case from.Value(c.Name) == nil:
			continue
		default:
			value = inFortran(*from.Value(c.Name), from.Name)
		}
		abi.Values = append(abi.Values, value)
	}
	return abi
}

func inFortran(v api.Value, abi string) api.Value {
	if v.IsObject() {
		v.Theirs, v.Fortran = v.Fortran, ""
	}
	if abi == "mpich" && v.Kind.Name == "keyval" && v.Name != "MPI_KEYVAL_INVALID" { // it tells the language by the key
		key, _ := strconv.ParseInt(v.Theirs, 0, 64)
		v.Theirs = fmt.Sprintf("%#x", key+1)
	}
	return v
}

// inFortranToo reports whether Fortran has the function.
func (f form) inFortranToo() bool {
	return !f.Extension() && !f.Cast && !strings.HasPrefix(f.Name, "MPI_T_") &&
		(!strings.HasPrefix(f.Name, "MPI_Status_") || !strings.Contains(f.Name, "c2f") && !strings.HasSuffix(f.Name, "2c"))
}

// inF08 reports whether mpi_f08 has the function, which it does not if MPI 2.0 deprecated it.
func (f form) inF08() bool {
	return f.inFortranToo() && !f.Removed && !strings.HasPrefix(f.Name, "MPI_Attr_") && !strings.HasPrefix(f.Name, "MPI_Keyval_")
}

// takesSections reports whether mpi_f08 must pass the function its arrays as they are, since a copy that
// the compiler made would be gone too soon, or at another address.
func (f form) takesSections() bool {
	has := func(kind string, direction api.Direction) bool {
		return slices.ContainsFunc(f.Params, func(p *api.Param) bool { return p.Kind.Name == kind && p.Direction == direction })
	}
	return (has("buffer", api.In) || has("buffer", api.Out) || has("buffer", api.InOut)) &&
		(has("request", api.Out) || has("win", api.In) || strings.HasSuffix(f.Short(), "_begin") || f.Short() == "get_address")
}

// f08Name is the specific procedure behind a generic name of mpi_f08.
func (f form) f08Name() string {
	if f.takesSections() {
		return f.Name + "_f08ts"
	}
	return f.Name + "_f08"
}

// fortranArguments leaves out the command line, which only C passes.
func (f form) fortranArguments() []argument {
	return slices.DeleteFunc(slices.Clone(f.Arguments), func(a argument) bool {
		return f.Index("argc") >= 0 && (a.Name == "argc" || a.Name == "argv")
	})
}

func (f form) hasIerror() bool { return f.Returns == "int" && !f.Variadic }

// dialect is the library that one ABI's Fortran programs link.
type dialect struct {
	*foreign
	Procedures []*procedure
}

func newDialect(m *model, from *api.ABI) *dialect {
	d := &dialect{foreign: newConversions(m, fortranABI(m.Table, from))}
	for _, f := range m.Forms {
		var old *procedure
		if f.inFortranToo() && !f.Wide {
			old = newProcedure(d.foreign, f, false)
			d.Procedures = append(d.Procedures, old)
		}
		switch {
		case from != nil || !f.inF08():
		case old == nil || f.takesSections() || f.Index("buffer_addr") >= 0:
			d.Procedures = append(d.Procedures, newProcedure(d.foreign, f, true))
		default:
			old.Alias = strings.ToLower(f.f08Name()) + "_"
		}
	}
	return d
}
