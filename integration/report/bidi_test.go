package report_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/net/websocket"
)

// Both browsers speak WebDriver BiDi, so one test drives either. Firefox speaks it itself, and Chromium through chromedriver.

const (
	browserTimeout = 2 * time.Minute
	// origin is what the WebSocket client calls itself. Both servers must be told to accept it.
	origin = "http://127.0.0.1"
)

// object is a JSON object of the protocol.
type object = map[string]any

// engine says how to start one browser.
type engine struct {
	name     string
	programs []string
	// command returns the server to start, and the capabilities to ask of it.
	command func(profile string) (*exec.Cmd, object, error)
	// listening finds the port in what the server prints.
	listening *regexp.Regexp
}

var engines = []engine{
	{"chromium", []string{"chromium", "chromedriver"}, chromiumCommand, regexp.MustCompile(`started successfully on port (\d+)`)},
	{"firefox", []string{"firefox-esr"}, firefoxCommand, regexp.MustCompile(`listening on ws://127.0.0.1:(\d+)`)},
}

func chromiumCommand(profile string) (*exec.Cmd, object, error) {
	binary, err := exec.LookPath("chromium")
	arguments := []string{"--headless", "--disable-gpu", "--user-data-dir=" + profile, "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox")
	}
	capabilities := object{"goog:chromeOptions": object{"binary": binary, "args": arguments}}
	return exec.Command("chromedriver", "--port=0", "--allowed-origins="+origin), capabilities, err
}

// firefoxPreferences keep Firefox off the network, and make it scroll at once.
const firefoxPreferences = `user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("general.smoothScroll", false);
`

func firefoxCommand(profile string) (*exec.Cmd, object, error) {
	err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600)
	command := exec.Command("firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0", "--remote-allow-origins", origin)
	command.Env = append(os.Environ(), "HOME="+profile)
	return command, object{}, err
}

// session is a running browser. One test uses it at a time.
type session struct {
	server *exec.Cmd
	// lifeline is the input of the shell that runs the server.
	lifeline io.Closer
	profile  string
	socket   *websocket.Conn
	lastID   int
}

// start returns a session that must be stopped, even if there is an error.
func (e *engine) start() (*session, error) {
	s := &session{}
	var err error
	s.profile, err = os.MkdirTemp("", e.name)
	if err != nil {
		return s, err
	}
	server, capabilities, err := e.command(s.profile)
	if err != nil {
		return s, err
	}
	port, err := s.launch(server, e.listening)
	if err != nil {
		return s, err
	}
	s.socket, err = websocket.Dial("ws://127.0.0.1:"+port+"/session", "", origin)
	if err != nil {
		return s, err
	}
	_, err = s.call("session.new", object{"capabilities": object{"alwaysMatch": capabilities}})
	return s, err
}

// untilInputEnds runs its arguments, and ends its process group when its input is closed.
// So no browser is left behind, even by a test that panics or times out.
const untilInputEnds = `"$@" & read -r line; kill -KILL 0`

// launch starts a server in a process group of its own, and waits for its port.
func (s *session) launch(command *exec.Cmd, listening *regexp.Regexp) (port string, err error) {
	log, err := os.Create(filepath.Join(s.profile, "output.log"))
	if err != nil {
		return "", err
	}
	defer log.Close()
	server := exec.Command("sh", append([]string{"-c", untilInputEnds, "sh"}, command.Args...)...)
	server.Env = command.Env
	s.lifeline, err = server.StdinPipe()
	if err != nil {
		return "", err
	}
	server.Stdout = log
	server.Stderr = log
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		return "", err
	}
	s.server = server
	var printed []byte
	for deadline := time.Now().Add(browserTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		printed, _ = os.ReadFile(log.Name())
		if found := listening.FindSubmatch(printed); found != nil {
			return string(found[1]), nil
		}
	}
	return "", fmt.Errorf("%s did not listen: %s", command.Path, printed)
}

func (s *session) stop() {
	if s.server != nil {
		_ = s.lifeline.Close()
		_ = s.server.Wait()
	}
	_ = os.RemoveAll(s.profile)
}

// call sends a command and returns its result.
func (s *session) call(method string, parameters object) (json.RawMessage, error) {
	s.lastID++
	err := errors.Join(
		s.socket.SetDeadline(time.Now().Add(browserTimeout)),
		websocket.JSON.Send(s.socket, object{"id": s.lastID, "method": method, "params": parameters}))
	// A long message comes in several frames, which a decoder reads as one stream.
	decoder := json.NewDecoder(s.socket)
	for err == nil {
		var reply struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
		}
		err = decoder.Decode(&reply)
		if reply.ID != s.lastID {
			continue
		}
		if reply.Error != "" {
			return nil, fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
		}
		return reply.Result, nil
	}
	return nil, fmt.Errorf("%s: %w", method, err)
}
