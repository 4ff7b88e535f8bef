package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	// causeSlack is how much later than its symptom a cause can first show in a log, and how far apart the two can lie.
	causeSlack = 15 * time.Second
	// outlasting is how much longer than its cause a symptom can go on.
	outlasting = 45 * time.Second
	// repeatGap is the longest pause inside one fault.
	repeatGap = 10 * time.Minute
	// graveFault is the gravity from which a fault harms every client.
	graveFault = 5
)

// The kinds that are often the cause of others.
var (
	storageKinds = []string{kindEtcdDisk, kindEtcdQuota, kindEtcdLeader, kindEtcdUnreachable, kindEtcdNetwork, kindDatastoreSlow}
	// serverKinds slow down or fail all that the server does.
	serverKinds = append([]string{kindClientOverload, kindEtcdSlow, kindServerFailed}, storageKinds...)
)

// keepDeepest makes each finding that a deeper one explains evidence for that one.
func keepDeepest(a *analysis, findings []*finding) []*finding {
	causes := map[*finding]*finding{}
	for _, symptom := range findings {
		for _, other := range findings {
			if other.explains(symptom) && rootOf(other, causes) != symptom {
				causes[symptom] = other
				break
			}
		}
	}
	var deepest []*finding
	for _, f := range findings {
		if root := rootOf(f, causes); root != f {
			root.addSymptom(a, f)
		} else {
			deepest = append(deepest, f)
		}
	}
	return deepest
}

func rootOf(f *finding, causes map[*finding]*finding) *finding {
	for causes[f] != nil {
		f = causes[f]
	}
	return f
}

// explains reports whether another finding can be a symptom of this one, by its kind, its times and its culprits.
func (f *finding) explains(symptom *finding) bool {
	if !slices.Contains(symptom.deeper, f.kind) || !f.Overlaps(symptom.Interval, causeSlack) {
		return false
	}
	cameFirst := f.Start <= symptom.Start+int64(causeSlack)
	endedWithIt := symptom.End <= f.End+int64(max(outlasting, f.Length()/4))
	// A slight fault that the cluster has lived with for long is not why something else begins.
	isChronic := f.gravity < graveFault && symptom.Start > f.Start+int64(repeatGap)
	return cameFirst && endedWithIt && !isChronic && !blameOthers(f, symptom)
}

// blameOthers reports whether two findings blame different webhooks or APIServices, and so are two faults.
func blameOthers(a, b *finding) bool {
	if slices.ContainsFunc(a.culprits, func(c Culprit) bool { return slices.Contains(b.culprits, c) }) {
		return false
	}
	for _, ours := range a.culprits {
		for _, theirs := range b.culprits {
			isNamedAlike := ours.Type == webhookCulprit || ours.Type == apiServiceCulprit
			if isNamedAlike && ours.Type == theirs.Type && ours.Name != theirs.Name {
				return true
			}
		}
	}
	return false
}

// addSymptom takes over a symptom's times and victims, and never its culprits.
func (f *finding) addSymptom(a *analysis, symptom *finding) {
	evidence := Evidence{Text: "With it, " + a.when(symptom.Interval) + ": " + symptom.what + "."}
	if len(symptom.evidence) > 0 {
		evidence.File = symptom.evidence[0].File
		evidence.Line = symptom.evidence[0].Line
	}
	f.evidence = append(f.evidence, evidence)
	f.Include(symptom.Start)
	f.Include(symptom.End)
	f.gravity = max(f.gravity, symptom.gravity)
	f.victims.mergeExcept(&symptom.victims, f.clientCulprit())
}

// joinRepeats makes one finding of those that have the same kind, share a culprit or have none, and lie close together.
// The worst of them speaks for all.
func joinRepeats(a *analysis, findings []*finding) []*finding {
	slices.SortStableFunc(findings, func(a, b *finding) int { return cmp.Compare(a.Start, b.Start) })
	var groups [][]*finding
	for _, f := range findings {
		i := slices.IndexFunc(groups, func(group []*finding) bool { return slices.ContainsFunc(group, f.repeats) })
		if i < 0 {
			groups = append(groups, []*finding{f})
		} else {
			groups[i] = append(groups[i], f)
		}
	}
	var joined []*finding
	for _, group := range groups {
		joined = append(joined, join(a, group))
	}
	return joined
}

func (f *finding) repeats(other *finding) bool {
	return f.kind == other.kind && f.Overlaps(other.Interval, repeatGap) && blameAlike(f.culprits, other.culprits)
}

func join(a *analysis, group []*finding) *finding {
	worst := slices.MaxFunc(group, func(a, b *finding) int { return cmp.Compare(a.score(), b.score()) })
	spells := int64(1)
	end := group[0].End
	for _, f := range group[1:] {
		if f.Start > end {
			spells++
		}
		end = max(end, f.End)
	}
	if spells > 1 {
		worst.evidence = slices.Insert(worst.evidence, 0, Evidence{
			Text: "It came in " + words.Plural(spells, "spell") + ". The facts below are from the worst, " + a.when(worst.Interval) + ".",
		})
	}
	for _, f := range group {
		if f == worst {
			continue
		}
		if f.what != worst.what && f.Overlaps(worst.Interval, 0) {
			worst.note("Also: %s.", f.what)
		}
		worst.Include(f.Start)
		worst.Include(f.End)
		worst.size += f.size
		worst.victims.merge(&f.victims)
	}
	return worst
}
