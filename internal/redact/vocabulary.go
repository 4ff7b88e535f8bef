package redact

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/apiserverlog/apiserverlog/internal/redact/word"
)

// genwords writes these lists, in lower case. own.txt also has the pairs of words that follow each other.
var (
	//go:embed own.txt
	ownList string
	//go:embed upstream.txt
	upstreamList string

	ownWords      = sync.OnceValue(func() map[string]bool { return setOf(ownList) })
	upstreamWords = sync.OnceValue(func() map[string]bool { return setOf(upstreamList) })
)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(list) {
		set[w] = true
	}
	return set
}

var (
	// A number of more than ten digits may be a cloud account's id, or a user's.
	figure = regexp.MustCompile(`^(` + strings.Join([]string{
		`\d{1,10}(\.\d{1,20})?(e-?\d{1,3})?`,
		`(\d{1,10}(\.\d{1,9})?(ns|us|µs|ms|s|m|h|d))+`,
		`\d{1,10}(\.\d{1,3})?([kKMGT]i?B?|B|x|xx|st|nd|rd|th)`,
		`p\d{2,3}`,
		`0x[0-9a-f]{1,12}`,
		// A JSON log's time, two forms of a date, the seconds with their zone, and klog's severity with its day.
		`\d{13}\.\d{1,6}`,
		`\d{4}-\d\d-\d\d(T\d\d)?`,
		`\d\d-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)-\d{4}`,
		`\d\d(\.\d{1,9})?(Z|-\d\d|-\d{4})`,
		`[IWEF][01]\d[0-3]\d`,
	}, "|") + `)$`)
	// Three numbers with no "v" must start as a release of Kubernetes or etcd does, or they may be most of an address.
	version = regexp.MustCompile(`^(v\d{1,2}((alpha|beta)\d)?|(v|go)\d{1,4}(\.\d{1,4}){1,2}(-(alpha|beta|rc)\.\d+)?|[0-3](\.\d{1,2}){1,2})$`)
	// goType is how messages name a kind of object: v1.Pod, core.Pod or unstructured.Unstructured.
	goType = regexp.MustCompile(`^([a-z][a-z0-9]*)\.([A-Z][A-Za-z0-9]*)$`)
	// plainLogName is the name of a file that says only which program wrote it.
	plainLogName = regexp.MustCompile(`^((kube-)?apiserver|audit|etcd|report|page|\d{1,3})(-audit|-\d)?\.(log|txt|jsonl?|html)(\.\d{1,2})?(\.gz)?$`)
)

// isOwn reports whether this program's sentences have a word, or its singular.
func isOwn(w string) bool {
	w = strings.ToLower(w)
	own := ownWords()
	// The names of events and of latencies are put together when the program runs.
	component, event, _ := strings.Cut(w, ".")
	isEvent := (component == "apiserver" || component == "etcd") && strings.Contains(event, ".") && own[event]
	if isEvent || own[strings.ReplaceAll(w, "_", "-")] {
		return true
	}
	stem, isPlural := strings.CutSuffix(w, "s")
	if own[w] || !isPlural {
		return own[w]
	}
	return own[stem] || own[strings.TrimSuffix(stem, "e")] || own[strings.TrimSuffix(stem, "ie")+"y"]
}

// isOwnPair reports whether one word follows another in this program's sentences.
func isOwnPair(first, second string) bool {
	pair := strings.ToLower(first + "+" + second)
	return ownWords()[pair] || ownWords()[strings.TrimSuffix(pair, "s")]
}

func isListed(w string) bool {
	lower := strings.ToLower(w)
	isUpstream := upstreamWords()[lower] || upstreamWords()[strings.ReplaceAll(lower, "_", "-")]
	return isUpstream || isOwn(w) || wellKnown[w] || calendarWords[w]
}

// isKnown reports whether a word is harmless, unless something shows it to be a name.
func isKnown(w string) bool {
	return isListed(w) || isFigure(w) || isPublic(w) || isCodeName(w)
}

func isFigure(w string) bool { return strings.ContainsAny(w, "0123456789") && figure.MatchString(w) }

// isPublic reports whether a word is harmless even where a name stands, because Kubernetes itself chose it.
func isPublic(w string) bool {
	if wellKnown[w] || builtInResources[w] || isBuiltInGroup(w) || version.MatchString(w) || plainLogName.MatchString(w) {
		return true
	}
	return strings.ContainsAny(w, word.Joiners) && isListed(w)
}

// isBuiltInGroup also accepts what is qualified by such a group, as deployments.apps and v1beta1.metrics.k8s.io are.
func isBuiltInGroup(w string) bool {
	first, rest, _ := strings.Cut(w, ".")
	if shortGroups[w] || (shortGroups[rest] && (builtInResources[first] || version.MatchString(first))) {
		return true
	}
	if !strings.HasSuffix(w, ".k8s.io") && !strings.HasSuffix(w, ".kubernetes.io") {
		return false
	}
	for label := range strings.SplitSeq(w[:strings.LastIndex(w, ".k")], ".") {
		if !isListed(label) && !builtInResources[label] && !version.MatchString(label) {
			return false
		}
	}
	return true
}

// isCodeName knows Go's types, and the source files of releases other than the listed ones.
func isCodeName(w string) bool {
	if parts := goType.FindStringSubmatch(w); parts != nil {
		return (isListed(parts[1]) || version.MatchString(parts[1])) && isListed(parts[2])
	}
	stem, isSource := strings.CutSuffix(w, ".go")
	if !isSource {
		return false
	}
	for part := range strings.SplitSeq(stem, "_") {
		if !isListed(part) {
			return false
		}
	}
	return true
}
