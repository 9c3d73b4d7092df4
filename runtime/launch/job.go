package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"syscall"

	"tallympi/runtime/config"
	"tallympi/runtime/launch/plan"
	"tallympi/runtime/launch/relay"
	"tallympi/runtime/pmi/protocol"
	"tallympi/runtime/pmi/server"
)

// Job is one MPI_COMM_WORLD. Its methods may be called only on the launcher's loop.
type Job struct {
	// Name is what the ranks know as JobName.
	Name     string
	Settings config.Settings

	session *session
	number  int
	ranks   []member
	server  *server.Server
	watcher Watcher
	// starting has the ranks of each host that has yet to answer its Start.
	starting map[*host][]relay.Rank
	live     int
	// outsider is a rank that exited without calling MPI_Init, or -1.
	outsider int
	// spawn is nil for the first job.
	spawn *spawn
}

type member struct {
	host               *host
	failed, left, gone bool
	deserted           bool
}

func (s *session) newJob() *Job {
	j := &Job{Name: protocol.NewJobName(), Settings: s.settings, session: s, number: s.jobCount, outsider: -1}
	s.jobs[j.number] = j
	s.jobCount++
	return j
}

func (j *Job) start(programs []plan.Program) error {
	s := j.session
	order := relay.Start{Job: j.number, Name: j.Name, Binding: s.plan.Binding, InputRank: s.plan.InputRank, Terminal: s.out.terminal}
	described := server.Job{Name: j.Name}
	if j.spawn != nil {
		// Its parents hold the cores, and the input.
		order.Binding, order.InputRank, described.Preset = relay.Binding{To: "none"}, -1, j.spawn.preset
	}
	j.starting = map[*host][]relay.Rank{}
	for i, p := range programs {
		program, err := s.prepare(p.Program)
		if err != nil {
			return err
		}
		placed, slots, err := s.place(p)
		if err != nil {
			return err
		}
		order.Programs, described.UniverseSize = append(order.Programs, program), max(described.UniverseSize, slots)
		for _, h := range placed {
			j.starting[h] = append(j.starting[h], relay.Rank{Rank: len(j.ranks), Program: i})
			j.ranks = append(j.ranks, member{host: h})
			described.AppNums, described.Hosts = append(described.AppNums, i), append(described.Hosts, int32(h.index))
		}
	}
	if order.Size = len(j.ranks); order.InputRank >= order.Size {
		return fmt.Errorf("--stdin %d: the job has only %d ranks", order.InputRank, order.Size)
	}
	described.UniverseSize = cmp.Or(s.plan.Universe, described.UniverseSize)
	j.server, j.live = server.New(described, services{j}), len(j.ranks)
	if s.Watch != nil {
		j.watcher = s.Watch(j)
	}
	for h, ranks := range j.starting {
		part := order
		part.Ranks = ranks
		s.send(h, relay.Order{Start: &part})
	}
	return nil
}

// prepare gives a program its whole environment, and finds a bad setting before each rank does.
func (s *session) prepare(p relay.Program) (relay.Program, error) {
	folder, err := filepath.Abs(p.Folder)
	if err != nil {
		return p, fmt.Errorf("finding the working folder: %w", err)
	}
	p.Folder, p.Env = folder, config.Override(s.Environ, append(p.Env, "PWD="+folder)...)
	_, err = config.Load(p.Env)
	return p, err
}

func (j *Job) started(h *host, result *relay.Started) {
	unstarted := j.starting[h][result.Running:]
	if result.Failure != "" {
		j.couldNotStart(result.Status, j.session.onHost(h)+result.Failure)
	}
	for _, r := range unstarted {
		j.gone(r.Rank)
	}
	delete(j.starting, h)
	if len(j.starting) == 0 && j.spawn != nil {
		j.spawn.answer(nil)
	}
	j.endIfEmpty()
}

func (j *Job) request(rank int, line string) {
	if err := j.server.Handle(rank, line); err != nil {
		j.failed(rank, failure{status: 1, text: "broke the launcher's protocol: " + err.Error()}, 0)
	}
	if j.server.Phase(rank) == server.Finalized {
		j.leave(rank)
	} else {
		j.ranks[rank].left = false
	}
	j.checkOutsider()
}

func (j *Job) exited(rank int, status syscall.WaitStatus) {
	j.judge(rank, status)
	j.leave(rank)
}

func (j *Job) leave(rank int) {
	if !j.ranks[rank].left && j.watcher != nil {
		j.watcher.Left(rank)
	}
	j.ranks[rank].left = true
}

func (j *Job) gone(rank int) {
	if m := &j.ranks[rank]; !m.gone {
		m.gone = true
		m.host.running--
		j.live--
		j.endIfEmpty()
	}
}

func (j *Job) endIfEmpty() {
	if j.live == 0 && len(j.starting) == 0 {
		j.end()
	}
}

func (j *Job) end() {
	if j.watcher != nil {
		j.watcher.Close()
		j.watcher = nil
	}
	delete(j.session.jobs, j.number)
}

// services is what a job's PMI server needs of the launcher.
type services struct{ *Job }

func (j services) Reply(rank int, line string) {
	j.session.send(j.ranks[rank].host, relay.Order{Reply: &relay.Line{ID: relay.ID{Job: j.number, Rank: rank}, Text: line}})
}

func (j services) Told(rank int, topic string, body []byte) {
	if j.watcher != nil {
		j.watcher.Told(rank, topic, body)
	}
}
