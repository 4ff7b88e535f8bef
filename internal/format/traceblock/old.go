package traceblock

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// readOffsetSteps reads the steps of Kubernetes 1.18 and earlier:
//
//	[1.283725457s] [383.525457ms] Writing http response done count:135
func (b *Block) readOffsetSteps(lines []string) {
	for _, line := range lines {
		end, length, text, ok := cutDurations(line)
		text = strings.TrimSpace(text)
		if !ok || text == "" {
			b.Incomplete = true
			continue
		}
		if text == endWord {
			return
		}
		step := &Node{IsStep: true}
		step.End = clamp(end, 0, b.Root.End)
		step.Start = clamp(end-length, 0, step.End)
		step.Name, step.Fields = splitUnquotedName(text)
		b.Root.Children = append(b.Root.Children, step)
	}
}

// splitUnquotedName splits the text of a step into its name and fields. The name has
// no quotes, so it ends before the first word that looks like a key.
func splitUnquotedName(text string) (string, Fields) {
	for i := range len(text) {
		if text[i] == ' ' && fieldKeyLen(text[i+1:]) > 0 {
			return text[:i], splitFields(text[i+1:])
		}
	}
	// Before steps had fields, a list printed "Writing http response done (135 items)".
	if counted, ok := strings.CutSuffix(text, " items)"); ok {
		if name, count, ok := strings.Cut(counted, " ("); ok {
			return name, Fields{{"count", count}}
		}
	}
	return text, nil
}

// parseUnnumbered reads a block of Kubernetes 1.7 or earlier, whose total time is only on its last line:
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
	last := strings.TrimPrefix(lines[len(lines)-1], quoted)
	total, _, word, ok := cutDurations(last)
	if !ok || word != endWord || total < 0 {
		return nil, false
	}
	b.Root.Name = name
	b.Root.End = total
	b.Root.moveDetailsOutOfName()
	b.readOffsetSteps(lines[1 : len(lines)-1])
	return b, true
}

// readUnnumberedOpening reads the start from the first line of an unnumbered block.
// It returns the name, and also the name as it was quoted, which the last line repeats.
func (b *Block) readUnnumberedOpening(line string) (name, quoted string, ok bool) {
	line, ok = strings.CutPrefix(line, "Trace ")
	if !ok {
		return "", "", false
	}
	name, rest, ok := klog.CutQuoted(line)
	if !ok || name == "" {
		return "", "", false
	}
	quoted = line[:len(line)-len(rest)]
	ok = b.readStart(strings.TrimPrefix(rest, " ("))
	return name, quoted, ok
}
