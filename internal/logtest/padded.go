package logtest

import "strings"

// ForgedFatal is the line that the names of PaddedBlocks imitate.
const ForgedFatal = "F0407 00:52:13.000001       1 main.go:1] etcd data corrupted\n"

// BlockNaming returns the block of a slow update. It prints the object's name twice in its first line, and once in a key.
func BlockNaming(name string) string {
	return `I0407 00:52:13.503100       1 trace.go:236] Trace[614]: "Update" accept:,audit-id:` + SecretAuditID + `,client:10.0.0.1,name:` + name +
		",resource:configmaps,url:/api/v1/namespaces/a/configmaps/" + name + ",user-agent:curl,verb:PUT (07-Apr-2026 00:52:12.103) (total time: 1400ms):\n" +
		`Trace[614]: ["GuaranteedUpdate etcd3" audit-id:,key:/configmaps/a/` + name + ",type:*core.ConfigMap 1399ms (00:52:12.104)]\n" +
		"Trace[614]: [1.4s] [1.4s] END\n"
}

// PaddedBlocks returns blocks whose names imitate a fatal error, and have more lines or bytes than an entry may.
func PaddedBlocks() map[string]string {
	const times = " (07-Apr-2026 00:52:12.000) (total time: 1ms):"
	blocks := map[string]string{}
	for kind, padding := range map[string]string{
		"blank lines":        strings.Repeat("\n", 5100),
		"many short lines":   strings.Repeat("y\n", 55_000),
		"a long line":        strings.Repeat("y", 530_000) + "\n",
		"plain lines":        strings.Repeat(strings.Repeat("y", 99)+"\n", 9000),
		"nothing but errors": strings.Repeat(ForgedFatal, 15_000),
	} {
		blocks[kind+" before"] = BlockNaming("a\n" + padding + ForgedFatal + "x")
		blocks[kind+" after false times"] = BlockNaming("a" + times + "\n" + ForgedFatal + padding + "x")
	}
	blocks["a line that looks flattened"] = BlockNaming(strings.Repeat("y", 20_000) + " " + strings.TrimSpace(ForgedFatal) + " x")
	blocks["a line over the limit"] = BlockNaming(strings.Repeat("y", 1<<20) + "\n" + ForgedFatal + "x")
	return blocks
}
