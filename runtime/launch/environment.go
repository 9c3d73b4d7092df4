package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"tallympi/runtime/config"
	"tallympi/runtime/pmi/protocol"
)

// jobEnvironment is what all ranks start from: ours, without the identity of any rank that started us.
func jobEnvironment(environ, given []string, prefix string) []string {
	_, nested := config.Lookup(environ, protocol.JobVariable)
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return hasAnyPrefix(entry, "PMI_", "PMIX_", config.PrivatePrefix, "OMPI_COMM_WORLD_", "MPI_LOCALRANKID=", "MPI_LOCALNRANKS=") ||
			nested && hasAnyPrefix(entry, config.Variable("crowded")+"=")
	})
	environ = config.Override(environ, given...)
	environ = addToPath(environ, "PATH", filepath.Join(prefix, "bin"))
	return addToPath(environ, "OCTAVE_PATH", filepath.Join(prefix, "share/tally/octave"))
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// addToPath puts folder first, unless the user has given it a place.
func addToPath(environ []string, name, folder string) []string {
	path, _ := config.Lookup(environ, name)
	if path == "" && name == "PATH" {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	folders := filepath.SplitList(path)
	if slices.Contains(folders, folder) {
		return environ
	}
	return config.Override(environ, name+"="+strings.Join(append([]string{folder}, folders...), ":"))
}

func (s *session) warnOfIgnored() {
	if ignored := slices.Concat(s.plan.Ignored, config.Unused(s.Environ)); len(ignored) > 0 {
		s.out.say("ignoring what has no meaning here: " + strings.Join(slices.Compact(ignored), ", "))
	}
}
