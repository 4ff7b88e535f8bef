//go:build e2e

package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

type podSpec struct {
	Containers   []container
	Volumes      []volume
	NodeSelector map[string]string
	Tolerations  []struct{ Key, Effect string }
}

type container struct {
	Args            []string
	Env             []struct{ Name, Value string }
	EnvFrom         []struct{ ConfigMapRef struct{ Name string } }
	Ports           []struct{ ContainerPort int }
	VolumeMounts    []mount
	SecurityContext struct{ Capabilities struct{ Add []string } }
}

type mount struct {
	Name, MountPath string
	ReadOnly        bool
}

type volume struct {
	Name      string
	ConfigMap struct{ Name string }
	HostPath  struct{ Path string }
	Secret    struct {
		SecretName string
		Items      []struct{ Key, Path string }
	}
}

// pod does a kubelet's part: it lays out a workload's volumes under root, and runs its container as a process.
type pod struct {
	container
	kubectl func(...string) []byte
	root    string
	// settings are the variables that its configs read, as they are in the container.
	settings map[string]string
	// prefix is a program, with its arguments, that becomes the container's command.
	prefix []string
}

func read[T any](t *testing.T, kubectl func(...string) []byte, object, field string) (value T) {
	require.NoError(t, json.Unmarshal(kubectl("get", object, "--output", "jsonpath={"+field+"}"), &value))
	return value
}

func newPod(t *testing.T, kubectl func(...string) []byte, workload string) *pod {
	spec := read[podSpec](t, kubectl, workload, ".spec.template.spec")
	require.Len(t, spec.Containers, 1)
	p := &pod{container: spec.Containers[0], kubectl: kubectl, root: t.TempDir()}
	for _, m := range p.VolumeMounts {
		p.mount(t, m, spec.Volumes[slices.IndexFunc(spec.Volumes, func(v volume) bool { return v.Name == m.Name })])
	}
	p.readSettings(t)
	p.checkSettings(t)
	return p
}

func (p *pod) mount(t *testing.T, m mount, v volume) {
	folder := filepath.Join(p.root, m.MountPath)
	require.NoError(t, os.MkdirAll(folder, 0o700))
	switch {
	case v.ConfigMap.Name != "":
		for name, text := range read[map[string]string](t, p.kubectl, "configmap/"+v.ConfigMap.Name, ".data") {
			assert.Equal(t, readFile(t, harness.Path("config", name)), text)
			writeFile(t, filepath.Join(folder, name), text)
		}
	case v.Secret.SecretName != "":
		data := read[map[string][]byte](t, p.kubectl, "secret/"+v.Secret.SecretName, ".data")
		for _, item := range v.Secret.Items {
			writeFile(t, filepath.Join(folder, item.Path), string(data[item.Key]))
		}
		if len(v.Secret.Items) == 0 {
			for name, text := range data {
				writeFile(t, filepath.Join(folder, name), string(text))
			}
		}
	}
}

// variable matches a variable and its default, unless that is made from another variable.
var variable = regexp.MustCompile(`\$\{env:(\w+)(?::-([^}$]*)})?`)

func (p *pod) readSettings(t *testing.T) {
	p.settings = map[string]string{}
	for _, argument := range p.arguments() {
		for _, match := range variable.FindAllStringSubmatch(readFile(t, strings.TrimPrefix(argument, "--config=")), -1) {
			p.settings[match[1]] = match[2]
		}
	}
	env := map[string]string{}
	for _, source := range p.EnvFrom {
		// The other source is an optional Secret.
		if source.ConfigMapRef.Name != "" {
			maps.Copy(env, read[map[string]string](t, p.kubectl, "configmap/"+source.ConfigMapRef.Name, ".data"))
		}
	}
	for _, e := range p.Env {
		env[e.Name] = e.Value
	}
	require.Contains(t, env, "GOMEMLIMIT")
	p.settings["GOMEMLIMIT"] = ""
	require.Subset(t, slices.Collect(maps.Keys(p.settings)), slices.Collect(maps.Keys(env)), "no config reads a variable")
	maps.Copy(p.settings, env)
}

// checkSettings checks that each path is on a volume, and that each port can be reached from outside.
func (p *pod) checkSettings(t *testing.T) {
	listening := []string{p.settings["METRICS_HOST"] + ":" + p.settings["METRICS_PORT"]}
	for name, value := range p.settings {
		if strings.HasPrefix(value, "/") {
			i := slices.IndexFunc(p.VolumeMounts, func(m mount) bool { return strings.HasPrefix(value+"/", m.MountPath+"/") })
			require.GreaterOrEqual(t, i, 0, "%s is on no volume", value)
			assert.Equal(t, name != "STATE_DIR", p.VolumeMounts[i].ReadOnly, "%s: read-only", value)
		} else if slices.Contains(listeners, name) {
			listening = append(listening, value)
		}
	}
	var declared []string
	for _, port := range p.Ports {
		declared = append(declared, "0.0.0.0:"+strconv.Itoa(port.ContainerPort))
	}
	assert.ElementsMatch(t, declared, listening)
}

var listeners = []string{"GATEWAY_LISTEN", "HEALTH_ENDPOINT", "PROMETHEUS_ENDPOINT"}

func (p *pod) arguments() (arguments []string) {
	for _, argument := range p.Args {
		arguments = append(arguments, strings.Replace(argument, "=/", "="+p.root+"/", 1))
	}
	return arguments
}

func (p *pod) environment() (env []string) {
	for name, value := range p.settings {
		if strings.HasPrefix(value, "/") {
			value = p.root + value
		}
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (p *pod) validate(t *testing.T) {
	command := exec.Command(harness.Collector, append([]string{"validate"}, p.arguments()...)...)
	command.Env = p.environment()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// start validates the pod's configs, then runs them with every address moved to loopback.
func (p *pod) start(t *testing.T, sendTo string) {
	p.validate(t)
	for _, name := range listeners {
		p.settings[name] = harness.Address(t)
	}
	maps.Copy(p.settings, map[string]string{
		"METRICS_HOST": "127.0.0.1", "METRICS_PORT": harness.Port(harness.Address(t)),
		"OTLP_ENDPOINT": sendTo, "OTLP_INSECURE": "true", "GATEWAY_ENDPOINT": "dns:///" + sendTo,
	})
	command := slices.Concat(p.prefix, []string{harness.Collector}, p.arguments())
	harness.Start(t, p.environment(), command[0], command[1:]...)
	awaitOK(t, "http://"+p.settings["HEALTH_ENDPOINT"])
}

func (p *pod) metrics(t require.TestingT) string {
	status, body := get(t, "http://"+p.settings["PROMETHEUS_ENDPOINT"]+"/metrics")
	require.Equal(t, http.StatusOK, status)
	return string(body)
}
