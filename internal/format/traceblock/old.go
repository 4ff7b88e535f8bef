package traceblock

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// readOffsetSteps reads the steps of Kubernetes 1.18 and earlier:
//
//	[1.283725457s] [383.525457ms] Writing http response done count:135
func (b *Block) readOffsetSteps(lines []string) {
	for _, line := range lines {
		end, length, text, ok := cutDurations(line)
		if text = strings.TrimSpace(text); !ok || text == "" {
			b.Incomplete = true
			continue
		}
		if text == "END" {
			return
		}
		step := &Node{IsStep: true}
		step.End = clamp(end, 0, b.Root.End)
		step.Start = clamp(end-length, 0, step.End)
		step.Name, step.Fields = splitUnquotedName(text)
		b.Root.Children = append(b.Root.Children, step)
	}
}

func splitUnquotedName(text string) (string, Fields) {
	for i := range len(text) {
		if text[i] == ' ' && fieldKeyLen(text[i+1:]) > 0 {
			return text[:i], splitFields(text[i+1:])
		}
	}
	if counted, ok := strings.CutSuffix(text, " items)"); ok {
		if name, count, ok := strings.Cut(counted, " ("); ok {
			return name, Fields{{"count", count}}
		}
	}
	return text, nil
}

// parseUnnumbered reads a block of Kubernetes 1.7 or earlier, whose length is on its last line alone:
//
//	Trace "Create /api/v1/pods" (started 2017-07-12 09:20:11.2 +0200 CEST):
//	[1.1ms] [1.1ms] Conversion done
//	"Create /api/v1/pods" [30.0018s] [30.0005s] END
func parseUnnumbered(text string) (*Block, bool) {
	lines := splitLines(strings.TrimSpace(text), "", nil)
	b := &Block{Number: -1, Text: text}
	name, quoted, ok := b.readUnnumberedOpening(lines[0])
	if !ok {
		return nil, false
	}
	last, _ := strings.CutPrefix(lines[len(lines)-1], quoted)
	total, _, end, ok := cutDurations(last)
	if !ok || end != "END" || total < 0 {
		return nil, false
	}
	b.Root.Name, b.Root.End = name, total
	b.Root.moveDetailsOutOfName()
	b.readOffsetSteps(lines[1 : len(lines)-1])
	return b, true
}

func (b *Block) readUnnumberedOpening(line string) (name, quoted string, ok bool) {
	line, ok = strings.CutPrefix(line, "Trace ")
	name, rest, isQuoted := klog.CutQuoted(line)
	ok = ok && isQuoted && name != "" && b.readStart(strings.TrimPrefix(rest, " ("))
	return name, line[:len(line)-len(rest)], ok
}

// moveDetailsOutOfName turns the paths, keys and types that 1.15 and earlier put in a name into fields.
func (n *Node) moveDetailsOutOfName() {
	first, rest, _ := strings.Cut(n.Name, " ")
	switch {
	case strings.HasPrefix(rest, "/"): // Get /api/v1/pods
		n.rename(first, Field{"url", rest})
	case strings.HasPrefix(rest, "etcd3: key="): // List etcd3: key=/pods, resourceVersion=, limit: 0, continue:
		n.rename(first + " etcd3")
		for part := range strings.SplitSeq(strings.TrimPrefix(rest, "etcd3: "), ", ") {
			if cut := strings.IndexAny(part, "=:"); cut > 0 && len(n.Fields) < limit.Pairs {
				n.Fields = append(n.Fields, Field{part[:cut], strings.TrimSpace(part[cut+1:])})
			}
		}
	case strings.HasPrefix(rest, "etcd3: "): // GuaranteedUpdate etcd3: *core.Pod
		n.rename(first+" etcd3", Field{"type", strings.TrimPrefix(rest, "etcd3: ")})
	case first == "cacher" && strings.Contains(rest, ": "): // cacher *core.Pod: List
		objectType, operation, _ := strings.Cut(rest, ": ")
		n.rename("cacher "+operation, Field{"type", objectType})
	case first == "Reflector" && strings.HasSuffix(rest, " ListAndWatch"):
		n.rename("Reflector ListAndWatch", Field{"name", strings.TrimSuffix(rest, " ListAndWatch")})
	}
}

func (n *Node) rename(name string, details ...Field) {
	n.Name, n.Fields = name, append(details, n.Fields...)
}
