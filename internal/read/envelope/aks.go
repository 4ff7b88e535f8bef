package envelope

import "github.com/tidwall/gjson"

// fromAKS reads a diagnostic record from an Event Hub or a storage account,
// or a row of the AKSControlPlane or AzureDiagnostics table.
func fromAKS(m members) (Line, bool) {
	if category, ok := m.text("category"); ok {
		properties := m["properties"]
		if properties.Type == gjson.String {
			properties = gjson.Parse(properties.Str)
		}
		return aksLine(properties.Map(), category, m["time"].Str, "log", "pod", "stream")
	}
	category, ok := m.text("Category")
	if !ok {
		return Line{}, false
	}
	if m.has("log_s") {
		return aksLine(m, category, m["TimeGenerated"].Str, "log_s", "pod_s", "stream_s")
	}
	return aksLine(m, category, m["TimeGenerated"].Str, "Message", "PodName", "Stream")
}

// aksLine reads a record whose text, pod and stream are under the given keys. Each export spells them its own way.
func aksLine(m members, category, stamp, textKey, podKey, streamKey string) (Line, bool) {
	text, ok := m.text(textKey)
	if m[textKey].IsObject() { // A tool has decoded an audit event.
		text = oneLine(m[textKey])
		ok = true
	}
	origin := Origin{Service: ServiceOfUnit(category), Pod: m[podKey].Str, Writer: category + "/" + m[streamKey].Str}
	return Line{Text: text, Time: ParseTime(stamp), Origin: origin}, ok
}
