package install

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tallympi/runtime/config"
)

// Redirector returns the dynamic linker's audit module that gives a process our libraries in place of another
// MPI's. It is empty if the module is not installed.
func (in Installation) Redirector() string {
	module := filepath.Join(in.Prefix, "lib/tally/redirect.so")
	if _, err := os.Stat(module); err != nil {
		return ""
	}
	return module
}

// Exports writes the shell commands that make programs of an ABI use this installation under any launcher.
func (in Installation) Exports(to io.Writer, abi string) error {
	abi, err := config.Choose(abi, "mpich", "intel", "openmpi", "standard")
	if err != nil {
		return fmt.Errorf("unknown ABI: %w", err)
	}
	folder := map[string]string{"mpich": "tally/mpich", "intel": "tally/mpich", "openmpi": "tally/openmpi"}[abi]
	for _, v := range [][2]string{{"LD_LIBRARY_PATH", filepath.Join(in.Prefix, "lib", folder)}, {"LD_AUDIT", in.Redirector()}} {
		quoted := "'" + strings.ReplaceAll(v[1], "'", `'\''`) + "'"
		if _, err := fmt.Fprintf(to, "export %s=%s\"${%[1]s:+:$%[1]s}\"\n", v[0], quoted); err != nil {
			return err
		}
	}
	return nil
}

// privatePrefixes begin the names that other MPIs' libraries export beyond the standard.
func privatePrefixes() []string {
	return []string{"ompi_", "opal_", "orte_", "mca_", "OMPI_", "MPIX_", "PMPIX_", "MPIR_", "MPII_", "MPID", "MPL_", "I_MPI_", "_ZN3MPI", "_ZNK3MPI", "_ZTVN3MPI"}
}

// PrivateSymbols returns the symbols of another MPI that an executable needs and our libraries lack.
func (in Installation) PrivateSymbols(executable string) (lacking []string) {
	for _, symbol := range dynamicSymbols(executable) {
		imported := symbol.Section == elf.SHN_UNDEF && elf.ST_BIND(symbol.Info) != elf.STB_WEAK
		copied := symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_OBJECT && elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL
		if (imported || copied) && slices.ContainsFunc(privatePrefixes(), func(p string) bool { return strings.HasPrefix(symbol.Name, p) }) {
			lacking = append(lacking, symbol.Name)
		}
	}
	for _, abi := range []string{"mpich", "openmpi"} {
		folder := filepath.Join(in.Prefix, "lib/tally", abi)
		libraries, _ := os.ReadDir(folder) // with none, every symbol is lacking
		for _, library := range libraries {
			for _, symbol := range dynamicSymbols(filepath.Join(folder, library.Name())) {
				lacking = slices.DeleteFunc(lacking, func(name string) bool { return name == symbol.Name && symbol.Section != elf.SHN_UNDEF })
			}
		}
	}
	slices.Sort(lacking)
	return lacking
}

// dynamicSymbols returns none for a file that is not a dynamic ELF object.
func dynamicSymbols(name string) []elf.Symbol {
	file, err := elf.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.DynamicSymbols()
	return symbols
}
