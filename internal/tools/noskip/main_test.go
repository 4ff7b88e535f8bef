package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each case runs the real go test over a module with one test function.
func TestRun(t *testing.T) {
	const (
		fluentBit     = "integration/fluentbit"
		skipFluentBit = `t.Run("forward", func(t *testing.T) { t.Skip("fluent-bit is not on PATH") })`
		skipCorpus    = `t.Skip("APISERVERLOG_CORPUS is not set")`
	)
	for name, c := range map[string]struct {
		folder, test, body, corpus string
		wantFailure                bool
		wantOutput                 string
	}{
		"a pass prints only the closing line": {
			body:       `t.Log("chatter")`,
			wantOutput: `^ok  \texample.test/m\t\S+\n$`,
		},
		"a skip": {
			body:        `t.Skip("not today")`,
			wantFailure: true,
			wantOutput:  `\n--- SKIP: TestA .*\n +a_test.go:\d+: not today\nFAIL\texample.test/m `,
		},
		"a silent skip in a parallel subtest": {
			body:        `t.Run("b", func(t *testing.T) { t.Parallel(); t.SkipNow() })`,
			wantFailure: true,
			wantOutput:  `--- SKIP: TestA/b `,
		},
		"a failure": {
			body:        `t.Run("good", func(t *testing.T) { t.Log("chatter") }); t.Error("wrong")`,
			wantFailure: true,
			wantOutput:  `^--- FAIL: TestA .*\n +a_test.go:\d+: wrong\nFAIL\nFAIL\texample.test/m\t\S+\n$`,
		},
		"a crash": {
			body:        `go panic("broken"); select {}`,
			wantFailure: true,
			wantOutput:  `(?s)panic: broken.*FAIL\texample.test/m`,
		},
		"a build error": {
			body:        `missing()`,
			wantFailure: true,
			wantOutput:  `(?s)undefined: missing.*\[build failed\]`,
		},
		"the corpus is unset": {
			body:       skipCorpus,
			wantOutput: `\nSkipped because APISERVERLOG_CORPUS is not set: 1\n$`,
		},
		"the corpus is set": {
			body:        skipCorpus,
			corpus:      "corpus",
			wantFailure: true,
			wantOutput:  `--- SKIP: TestA `,
		},
		"an excuse that is not the reason": {
			body:        `t.Log("APISERVERLOG_CORPUS is not set"); t.Skip("not today")`,
			wantFailure: true,
			wantOutput:  `--- SKIP: TestA `,
		},
		"no Fluent Bit": {
			folder:     fluentBit,
			test:       "TestRealFluentBit",
			body:       skipFluentBit,
			wantOutput: `\nSkipped because fluent-bit is not on PATH: 1\n$`,
		},
		"Fluent Bit's test has another reason": {
			folder:      fluentBit,
			test:        "TestRealFluentBit",
			body:        `t.Run("forward", func(t *testing.T) { t.Skip("not today") })`,
			wantFailure: true,
			wantOutput:  `--- SKIP: TestRealFluentBit/forward `,
		},
		"another test has Fluent Bit's reason": {
			folder:      fluentBit,
			body:        skipFluentBit,
			wantFailure: true,
			wantOutput:  `--- SKIP: TestA/forward `,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.test == "" {
				c.test = "TestA"
			}
			t.Chdir(t.TempDir())
			t.Setenv("APISERVERLOG_CORPUS", c.corpus)
			write(t, "go.mod", "module example.test/m\n")
			write(t, filepath.Join(c.folder, "a_test.go"), "package a\nimport \"testing\"\nfunc "+c.test+"(t *testing.T) { "+c.body+" }\n")

			var out strings.Builder
			err := run([]string{"-vet=off", "./..."}, &out)
			if failed := err != nil; failed != c.wantFailure {
				t.Errorf("got the error %v, but want failure = %v", err, c.wantFailure)
			}
			if !regexp.MustCompile(c.wantOutput).MatchString(out.String()) {
				t.Errorf("the output does not match %s:\n%s", c.wantOutput, &out)
			}
		})
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
