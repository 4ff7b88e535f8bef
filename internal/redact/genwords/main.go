// Command genwords writes the lists of words that the redactor leaves alone. Run it in internal/redact:
//
//	go run ./genwords own        the words of this module's sentences; `go generate` runs this
//	go run ./genwords upstream   the words of Kubernetes's, etcd's and Go's messages; it downloads their modules
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// source is some folders of a module.
type source struct {
	module  string
	folders []string
}

// standardLibrary stands for Go's own packages among the sources.
const standardLibrary = "std"

// upstreamSources hold the code whose messages reach the logs of an apiserver and of etcd.
var upstreamSources = []source{
	{"k8s.io/api@v0.37.1", []string{"."}},
	{"k8s.io/apimachinery@v0.37.1", []string{"pkg"}},
	{"k8s.io/apiserver@v0.34.3", []string{"pkg", "plugin"}},
	{"k8s.io/apiserver@v0.37.2", []string{"pkg", "plugin"}},
	{"k8s.io/client-go@v0.37.1", []string{"discovery", "rest", "tools/cache", "tools/leaderelection", "transport", "util"}},
	{"k8s.io/apiextensions-apiserver@v0.34.3", []string{"pkg"}},
	{"k8s.io/kube-aggregator@v0.34.3", []string{"pkg"}},
	{"k8s.io/kubernetes@v1.34.3", []string{
		"cmd/kube-apiserver", "cmd/kube-controller-manager", "cmd/kubeadm/app/constants", "pkg/controlplane",
		"pkg/kubeapiserver", "pkg/registry", "pkg/serviceaccount", "plugin/pkg",
	}},
	{"go.etcd.io/etcd/api/v3@v3.6.5", []string{"."}},
	{"go.etcd.io/etcd/client/v3@v3.6.5", []string{"."}},
	{"go.etcd.io/etcd/server/v3@v3.6.5", []string{"embed", "etcdmain", "etcdserver", "lease", "storage"}},
	{"go.etcd.io/raft/v3@v3.6.0", []string{"."}},
	{"google.golang.org/grpc@v1.85.0", []string{"clientconn.go", "codes", "connectivity", "internal/transport", "resolver/resolver.go", "stream.go"}},
	{standardLibrary, []string{
		"context", "crypto/tls", "crypto/x509", "encoding/json", "io", "net", "runtime/error.go", "runtime/panic.go",
		"syscall/zerrors_linux_amd64.go",
	}},
}

// ownFolders hold the code that writes the report's sentences, relative to internal/redact.
var ownFolders = []string{"../../cmd", ".."}

func main() {
	var err error
	switch strings.Join(os.Args[1:], " ") {
	case "own":
		err = writeOwn()
	case "upstream":
		err = writeUpstream()
	default:
		err = errors.New("usage: genwords own|upstream")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func ownWords(redactFolder string) (string, error) {
	found := collector{words: map[string]bool{}}
	for _, folder := range ownFolders {
		if err := found.addFolder(filepath.Join(redactFolder, folder)); err != nil {
			return "", err
		}
	}
	return found.list(), nil
}

func writeOwn() error {
	list, err := ownWords(".")
	if err != nil {
		return err
	}
	return os.WriteFile("own.txt", []byte(list), 0o644)
}

func writeUpstream() error {
	found := collector{words: map[string]bool{}, isUpstream: true}
	for _, s := range upstreamSources {
		root, err := folderOf(s.module)
		if err != nil {
			return fmt.Errorf("%s: %w", s.module, err)
		}
		for _, folder := range s.folders {
			if err := found.addFolder(filepath.Join(root, folder)); err != nil {
				return err
			}
		}
	}
	return os.WriteFile("upstream.txt", []byte(found.list()), 0o644)
}

func folderOf(module string) (string, error) {
	if module == standardLibrary {
		root, err := exec.Command("go", "env", "GOROOT").Output()
		return filepath.Join(strings.TrimSpace(string(root)), "src"), err
	}
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = os.TempDir() // Outside this module, its go.sum stays as it is.
	described, err := download.Output()
	if err != nil {
		return "", err
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(described, &downloaded)
	return downloaded.Dir, err
}
