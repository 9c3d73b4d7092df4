package pmi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"tallympi/runtime/config"
	"tallympi/runtime/pmi/protocol"
	"tallympi/runtime/process"
)

// singleton is a job of one with no launcher. To spawn, it starts an mpiexec that adopts it.
type singleton struct {
	identity
	unwatched
	environ []string

	mu         sync.Mutex
	store      map[string]string
	adopter    *pmi1
	adopterPID int
}

func newSingleton(environ []string) *singleton {
	return &singleton{
		identity: identity{size: 1, universeSize: usableCPUs(), jobName: protocol.NewJobName(), hosts: []int32{0}},
		environ:  environ,
		store:    map[string]string{},
	}
}

func usableCPUs() int {
	var cpus unix.CPUSet
	if unix.SchedGetaffinity(0, &cpus) != nil {
		return 1
	}
	return cpus.Count()
}

func (s *singleton) Put(key, value string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store[key] = value
	return nil
}

func (s *singleton) Get(rank int, key string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.store[key]
	if !ok || rank != 0 {
		return "", fmt.Errorf("rank %d has published no %q", rank, key)
	}
	return value, nil
}

func (s *singleton) Barrier() error { return nil }

func (s *singleton) Report(_ protocol.Kind, text string) { printReport(0, text) }

// Abort need not tell an adopter, which ends the spawned jobs when its socket closes.
func (s *singleton) Abort(_ int, reason string) { printReport(0, reason) }

func (s *singleton) SpawnsNearby() bool {
	_, allocated := config.Lookup(s.environ, "SLURM_JOB_ID")
	return !allocated
}

func (s *singleton) Spawn(commands []Command, parentPort string) error {
	adopter, err := s.adopted()
	if err != nil {
		return fmt.Errorf("starting mpiexec to spawn: %w", err)
	}
	return adopter.Spawn(commands, parentPort)
}

func (s *singleton) adopted() (*pmi1, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.adopter != nil {
		return s.adopter, nil
	}
	library := process.Library(os.Getpid(), runtimeLibrary)
	if library == "" {
		return nil, errors.New("/proc/self/maps does not show where libtally.so is")
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	mpiexec := filepath.Join(filepath.Dir(library), "../bin/mpiexec")
	// In a group of its own, so that Ctrl-C at an interpreter's prompt leaves the workers alone.
	s.adopterPID, err = syscall.ForkExec(mpiexec, []string{mpiexec, protocol.AdoptFlag}, &syscall.ProcAttr{
		Env: s.environ, Files: []uintptr{0, 1, 2, uintptr(pair[1])}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	_ = unix.Close(pair[1])
	adopter := &pmi1{conn: newConn(pair[0]), ours: true}
	if err == nil {
		err = adopter.init()
	}
	if err != nil {
		_ = unix.Close(pair[0])
		return nil, fmt.Errorf("%s: %w", mpiexec, err)
	}
	s.adopter = adopter
	return adopter, nil
}

// Finalize waits for the spawned jobs, as mpiexec would have.
func (s *singleton) Finalize() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.adopter == nil {
		return nil
	}
	err := errors.Join(s.adopter.Finalize(), unix.Close(int(s.adopter.socket)))
	s.adopter = nil
	var status unix.WaitStatus
	for {
		// ECHILD is no failure: the program may reap all its children itself.
		if _, waitErr := unix.Wait4(s.adopterPID, &status, 0, nil); !errors.Is(waitErr, unix.EINTR) {
			break
		}
	}
	if err == nil && status.ExitStatus() != 0 {
		err = fmt.Errorf("a spawned job failed with status %d", status.ExitStatus())
	}
	return err
}
