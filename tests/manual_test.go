package tests

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tallympi/tests/mpitest"
)

var rewriteManual = flag.Bool("rewrite-manual", false, "put the real output into docs/checking.md")

var (
	listing = regexp.MustCompile("(?s)```c\n(/\\* (\\S+) \\*/\n.*?)```")
	session = regexp.MustCompile("(?s)```console\n(\\$ mpiexec .*?)```")
)

// TestCheckingManual builds each program of the page, and runs each of its sessions.
func TestCheckingManual(t *testing.T) {
	t.Parallel()
	path, folder := mpitest.Source("docs/checking.md"), t.TempDir()
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, match := range listing.FindAllSubmatch(page, -1) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, string(match[2])), match[1], 0o666))
		if program, isProgram := strings.CutSuffix(string(match[2]), ".c"); isProgram {
			shellIn(t, folder, "mpicc -g -o "+program+" "+program+".c").MustSucceed(t)
		}
	}

	sessions := session.FindAllSubmatch(page, -1)
	require.NotEmpty(t, sessions)
	transcripts := make([]string, len(sessions))
	var running sync.WaitGroup
	for i, match := range sessions {
		running.Go(func() { transcripts[i] = replay(t, folder, string(match[1])) })
	}
	running.Wait()

	text := string(page)
	for i, match := range sessions {
		if text = strings.Replace(text, string(match[1]), transcripts[i], 1); !*rewriteManual {
			assert.Equal(t, string(match[1]), transcripts[i], "after a deliberate change, run this test with -rewrite-manual")
		}
	}
	if *rewriteManual {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

func shellIn(t *testing.T, folder, command string) mpitest.Result {
	env := []string{"PATH=" + mpitest.Path("bin") + ":" + os.Getenv("PATH"), "FOLDER=" + folder}
	return mpitest.Command(t, env, "sh", "-c", `cd "$FOLDER" && `+command+" 2>&1")
}

// replay runs the commands of a session. The folder and the host get the names that the page has for them.
func replay(t *testing.T, folder, session string) (transcript string) {
	host, err := os.Hostname()
	assert.NoError(t, err)
	names := strings.NewReplacer(folder, "/home/me", " on "+host+":", " on node1:")
	for line := range strings.Lines(session) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			transcript += line + names.Replace(shellIn(t, folder, strings.TrimSpace(command)).Stdout)
		}
	}
	return transcript
}
