//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The clients of a stage.
const (
	lister   = "system:serviceaccount:platform:inventory-sync"
	deployer = "system:serviceaccount:platform:deployer"
	elector  = "system:serviceaccount:platform:elector"
	// reader is the busiest, and harms nobody.
	reader = "system:serviceaccount:platform:reader"
)

const (
	secrets = "/api/v1/namespaces/default/secrets"
	// slowSuffix is put on the name of etcd's log file to make its disk slow.
	slowSuffix = ".slow"
	// No load runs longer than this, or makes more calls from one goroutine.
	longestLoad = 10 * time.Minute
	mostCalls   = 10_000
)

// stage is a cluster with etcd 3.6 and the default verbosity, on which faults can be staged.
type stage struct {
	*cluster
	etcdLog string
	// wal is the file that etcd syncs for each write.
	wal         string
	tokenByUser map[string]string
}

func startStage(t *testing.T) *stage {
	dataDir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &stage{
		cluster:     newCluster(t),
		etcdLog:     filepath.Join(t.TempDir(), "etcd.log"),
		wal:         filepath.Join(dataDir, "member", "wal", "0000000000000000-0000000000000000.wal"),
		tokenByUser: map[string]string{},
	}
	for _, user := range []string{lister, deployer, elector, reader} {
		s.tokenByUser[user] = rand.Text()
		s.tokens += fmt.Sprintf("%s,%s,%[2]s,system:masters\n", s.tokenByUser[user], user)
	}

	// strace delays each sync of a file that does not exist until slowDisk renames one. It is there from the start, because
	// attaching later takes a privilege. -D keeps etcd the process that the test has started.
	command := []string{
		program(t, "strace"), "-D", "--follow-forks", "--seccomp-bpf", "--output=" + os.DevNull, "--trace=fdatasync",
		"--trace-path=" + s.wal + slowSuffix, "--inject=fdatasync:delay_enter=1100ms", program(t, "etcd-3.6"),
	}
	etcd, etcdFlags := etcdOnLoopback(t, dataDir)
	s.etcd = startLogging(t, s.etcdLog, nil, append(command, etcdFlags...)...)
	awaitOK(t, etcd+"/health")
	// With one core, a storm overloads the server on any machine, and leaves the other programs theirs.
	s.startAPIServer(t, etcd, []string{"GOMAXPROCS=1"})
	return s
}

// slowDisk makes each write of etcd take over a second, until the test ends.
func (s *stage) slowDisk(t *testing.T) {
	require.NoError(t, os.Rename(s.wal, s.wal+slowSuffix))
	t.Cleanup(func() { require.NoError(t, os.Rename(s.wal+slowSuffix, s.wal)) })
}

// addLargeSecrets stores 3 MB. With much more, a busy machine would take a minute to finish, and so to log, the first lists.
func (s *stage) addLargeSecrets(t *testing.T) {
	data := make([]byte, 100_000)
	for i := range 15 {
		_, _ = rand.Read(data) // It never fails.
		secret := fmt.Sprintf(`{"metadata": {"name": "release-%d"}, "stringData": {"key": %q}}`, i, hex.EncodeToString(data))
		s.call(t, http.MethodPost, secrets, secret, http.StatusCreated)
	}
}

// listStorm lists all secrets from 16 goroutines, until the test ends. It returns when a list has been answered,
// because no log shows the storm before that, and on a busy machine it can take 20 s.
func (s *stage) listStorm(t *testing.T) {
	for range 16 {
		s.repeat(t, lister, 0, http.MethodGet, "/api/v1/secrets", nil)
	}
	s.send(lister, http.MethodGet, "/api/v1/secrets", "")
}

// ordinaryTraffic reads and writes until the test ends. The deployer's writes need a webhook.
func (s *stage) ordinaryTraffic(t *testing.T, webhook string) {
	for _, name := range []string{"settings", "leader", "rollout"} {
		s.call(t, http.MethodPost, configMaps, configMap(name, "", ""), http.StatusCreated)
	}
	s.repeat(t, reader, 150*time.Millisecond, http.MethodGet, configMaps+"/settings", nil)
	s.repeat(t, reader, time.Second, http.MethodGet, configMaps+"?limit=500", nil)
	s.repeat(t, reader, 3*time.Second, http.MethodGet, configMaps+"/absent", nil)
	s.repeat(t, elector, 500*time.Millisecond, http.MethodPut, configMaps+"/leader", func() string { return configMap("leader", "", rand.Text()) })
	s.repeat(t, deployer, 500*time.Millisecond, http.MethodPut, configMaps+"/rollout", func() string { return configMap("rollout", webhook, rand.Text()) })
}

// repeat makes one call again and again until the test ends. The answers do not matter: the logs say what they were.
func (s *stage) repeat(t *testing.T, user string, pause time.Duration, method, path string, body func() string) {
	ctx, cancel := context.WithTimeout(t.Context(), longestLoad)
	var running sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	running.Go(func() {
		for calls := 0; calls < mostCalls && ctx.Err() == nil; calls++ {
			content := ""
			if body != nil {
				content = body()
			}
			s.send(user, method, path, content)
			time.Sleep(pause)
		}
	})
}

// send is never cancelled, because a client that leaves makes errors of its own.
func (s *stage) send(user, method, path, body string) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return
	}
	request.Header.Set("Authorization", "Bearer "+s.tokenByUser[user])
	request.Header.Set("Content-Type", "application/yaml")
	response, err := s.client.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
}
