package launcher

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputComesInWholeLines(t *testing.T) {
	t.Parallel()
	r := run(t, `mpiexec -n 4 sh -c 'yes $(printf "%0777d" 0 | tr 0 $PMI_RANK) | head -n 2000' | sort | uniq -c`).MustSucceed(t)
	var want []string
	for _, digit := range []string{"0", "1", "2", "3"} {
		want = append(want, "   2000 "+strings.Repeat(digit, 777))
	}
	assert.Equal(t, want, r.Lines())
}

func TestStreamsStayApartAndTakeLabels(t *testing.T) {
	t.Parallel()
	r := run(t, `mpiexec -n 2 --tag-output sh -c 'printf "a\nb"; [ $PMI_RANK = 0 ] || echo c >&2'`).MustSucceed(t)
	assert.Equal(t, []string{"[0] a", "[0] b", "[1] a", "[1] b"}, r.Lines())
	assert.Equal(t, "[1] c\n", r.Stderr)
}

func TestBinaryDataPassesUnchanged(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"", "-H a,b"} {
		prints(t, `head -c 5000000 /dev/urandom > data; cat data | mpiexec -n 2 `+where+` cat | cmp - data`)
	}
}

func TestASlowReaderLosesNothing(t *testing.T) {
	t.Parallel()
	prints(t, `mpiexec -n 1 head -c 150000 /dev/zero | { sleep 1.3; wc -c; }`, "150000")
}

func TestInputIsRankZerosOwn(t *testing.T) {
	t.Parallel()
	prints(t, `printf '1\n2\n3\n' | while read -r n; do mpiexec -n 2 echo $n; done | uniq`, "1", "2", "3")
	prints(t, `touch in; mpiexec -n 2 sh -c 'echo $PMI_RANK $(basename $(readlink /proc/self/fd/0))' < in`, "0 in", "1 null")
	prints(t, `echo word | mpiexec -n 2 --stdin 1 -l cat`, "[1] word")
}

func TestATerminalIsPassedOn(t *testing.T) {
	t.Parallel()
	r := run(t, `echo typed | script -qec "mpiexec -n 2 sh -c 'test -t 1 && read -r word; echo got \$word.'" /dev/null`).MustSucceed(t)
	assert.Contains(t, r.Stdout, "got typed.\r\n")
	assert.Contains(t, r.Stdout, "got .\r\n")
}

func TestLostOutputEndsTheJob(t *testing.T) {
	t.Parallel()
	prints(t, `mpiexec -n 2 yes | head -n 1; echo ${PIPESTATUS[0]}`, "y", "141")
	prints(t, `mkfifo full; exec 3<> full; mpiexec --timeout 0.1 --set kill_delay=0 -n 1 yes > full 2>&1; echo $?`, "124")
	fails(t, run(t, `mpiexec -n 2 echo result > /dev/full`), 1, "the job's output cannot be written: no space left on device")
	prints(t, `mpiexec -n 2 $launched ring <&- >&-`)
}
