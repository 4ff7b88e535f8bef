package input

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openText(t *testing.T, in Input) *bufio.Reader {
	t.Helper()
	text, err := in.OpenText(new(atomic.Int64))
	require.NoError(t, err)
	t.Cleanup(func() { _ = text.Close() })
	return bufio.NewReader(text)
}

func TestAGrowingFileIsReadThroughItsRotations(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.log")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	write("the first line\n")
	stop := make(chan struct{})
	text := openText(t, Input{Path: path, Stop: stop}.Live())
	expect := func(want string) {
		t.Helper()
		line, err := text.ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, want+"\n", line)
	}
	expect("the first line")

	old, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer old.Close()
	require.NoError(t, os.Rename(path, path+".1"))
	_, err = old.WriteString("late, and with no end")
	require.NoError(t, err)
	write("in the new file\n")
	expect("late, and with no end")
	expect("in the new file")

	write("truncated, and already longer than before\n")
	expect("truncated, and already longer than before")
	write("\x00\x00\x00after a hole\n")
	expect("after a hole")

	write("just before the stop\n")
	close(stop)
	rest, err := io.ReadAll(text)
	require.NoError(t, err)
	assert.Equal(t, "just before the stop\n", string(rest))
}

func TestARotatedLogCannotGrow(t *testing.T) {
	for _, name := range []string{"a.log.1", "a.log.2.gz", "a.log-20260407", "0.log.20260407-005213", "audit-2026-04-07T00-52-13.503.log"} {
		assert.False(t, Input{Path: name}.CanGrow(), name)
	}
	for _, name := range []string{"audit.log", "pods/x/0.log", "etcd-1.log", "messages", "kube-apiserver.host.log.INFO.20260407-005213.4242"} {
		assert.True(t, Input{Path: name}.CanGrow(), name)
	}
}

func TestAStoppedFileEndsWithAWholeLine(t *testing.T) {
	const line = "a line of an odd length\n"
	whole := strings.Repeat(line, 10_000)
	stop := make(chan struct{})
	text := openText(t, Input{Stop: stop, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(whole)), nil }})
	_, err := text.Peek(1)
	require.NoError(t, err)
	close(stop)
	read, err := io.ReadAll(text)
	require.NoError(t, err)
	assert.Less(t, len(read), len(whole))
	assert.Equal(t, strings.Repeat(line, len(read)/len(line)), string(read))
}

// endlessLines counts the bytes that are taken from it.
type endlessLines struct{ taken atomic.Int64 }

func (e *endlessLines) Read(p []byte) (int, error) {
	const line = "one of endless lines\n"
	for i := range p {
		p[i] = line[(e.taken.Add(1)-1)%int64(len(line))]
	}
	return len(p), nil
}

func TestAStoppedPipeLosesNothingThatWasTakenFromIt(t *testing.T) {
	stop := make(chan struct{})
	close(stop)
	pipe := new(endlessLines)
	text := openText(t, Input{IsPipe: true, Stop: stop, Open: func() (io.ReadCloser, error) { return io.NopCloser(iotest.HalfReader(pipe)), nil }})
	read, err := io.Copy(io.Discard, text)
	require.NoError(t, err)
	assert.Equal(t, pipe.taken.Load(), read)
	assert.Zero(t, read%int64(len("one of endless lines\n")))
}

func TestAStopEndsAPipeThatNeverOpens(t *testing.T) {
	stop := make(chan struct{})
	close(stop)
	text := openText(t, Input{IsPipe: true, Stop: stop, Open: func() (io.ReadCloser, error) {
		<-t.Context().Done()
		return nil, t.Context().Err()
	}})
	_, err := text.ReadByte()
	assert.ErrorIs(t, err, io.EOF)
}
