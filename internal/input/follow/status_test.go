package follow

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoMatchIsAProblemUntilAFileComes(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.config.Include = append(f.config.Include, f.path("absent/*"))
		f.start()
		require.ErrorContains(t, f.lastStatus().Problems[NoFiles], f.config.Include[0])
		f.write("0.log", 1)
		f.requireEachOnce()
		assert.Equal(t, map[string]int{f.config.Include[0]: 1, f.config.Include[1]: 0}, f.lastStatus().Matches)
	})
}

func TestEtcdsLogAloneDoesNotHideAWrongGlob(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		const etcdLog = "pods/kube-system_etcd-node_1234/etcd/0.log"
		require.NoError(t, os.MkdirAll(filepath.Dir(f.path(etcdLog)), 0o700))
		f.write(etcdLog, 1)
		f.config.Include = append(f.config.Include, f.path(etcdLog))
		f.start()
		require.EqualError(t, f.lastStatus().Problems[NoFiles], "no file matches "+f.config.Include[0])
	})
}

func TestWhatCannotBeReadIsAProblemAndTheRestIsRead(t *testing.T) {
	// Links stand in for permissions, which do not bind root.
	targets := map[string]string{"loop": "bad.log", "link into a missing folder": "absent/0.log", "device": os.DevNull}
	for name, target := range targets {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				require.NoError(t, os.Symlink(target, f.path("bad.log")))
				f.write("0.log", 1)
				f.start()
				require.ErrorContains(t, f.lastStatus().Problems[Unreadable], "bad.log")
				assert.Zero(t, f.duplicates())
				f.remove("bad.log")
				f.requireEachOnce()
			})
		})
	}
}

func TestWhatARotationLeavesForAMomentIsNoProblem(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		require.NoError(t, os.Symlink("rotated-away", f.path("link.log")))
		require.NoError(t, os.Mkdir(f.path("folder.log"), 0o700))
		f.appendText("0.log.1.tmp", "\x1f\x8b")
		f.write("0.log", 1)
		f.start()
		f.requireEachOnce()
	})
}

func TestAStuckHandlerIsAProblemUntilItTakesItsBatch(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		unblock := f.block()
		f.write("0.log", 10)
		f.start()
		f.runFor(stuckAfter / 2)
		assert.Empty(t, f.lastStatus().Problems)
		f.write("0.log", 10)
		f.runFor(stuckAfter)
		require.Error(t, f.lastStatus().Problems[Stuck])
		assert.Equal(t, int64(len(f.content("0.log"))), f.lastStatus().UnreadBytes)
		unblock()
		f.requireEachOnce()
	})
}

func TestAGlobThatMissesRotatedAuditLogsIsNamed(t *testing.T) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a","stageTimestamp":"2026-04-07T00:52:13.503100Z"}`
	cases := []struct{ glob, file, wantAdvice string }{
		{glob: "audit.log*", wantAdvice: "audit*.log*"},
		{glob: "audit.log", file: "audit.log", wantAdvice: "audit*.log*"},
		{glob: "kube-apiserver.log*", file: "kube-apiserver.log", wantAdvice: "kube-apiserver*.log*"},
		{glob: "audit*.log*", file: "audit.log"},
		{glob: "*.log", file: "audit.log"},
		{glob: "audit*", file: "audit.log"},
		{glob: "audit-2026-04-07T00-52-13.503.log", file: "audit-2026-04-07T00-52-13.503.log"},
	}
	for _, c := range cases {
		t.Run(c.glob, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.config.Include = []string{f.path(c.glob)}
				if c.file != "" {
					f.writeLines(c.file, event)
				}
				f.start()
				var advice string
				for _, warning := range f.logged.All() {
					advice += filepath.Base(warning.ContextMap()["use"].(string))
				}
				assert.Equal(t, c.wantAdvice, advice)
			})
		})
	}
}
