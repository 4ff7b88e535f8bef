package shipper

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// fileNameKey is what the file_log receiver sets when it is not asked for the whole path.
const fileNameKey = "log.file.name"

// Origin returns the program that wrote a record's line, from what its shipper added.
func Origin(resource pcommon.Resource, record plog.LogRecord) envelope.Origin {
	labels := labelMaps{resource.Attributes(), record.Attributes()}
	if record.Body().Type() == pcommon.ValueTypeMap {
		labels = append(labels, record.Body().Map())
	}
	labels = append(labels, labels.nested("kubernetes")...)

	container := labels.find(attr.ContainerName, "container_name", "CONTAINER_NAME")
	if container != "" {
		namespace := labels.find(attr.PodNamespace, "namespace_name")
		pod := labels.find(attr.PodName, "pod_name")
		return envelope.InContainer(namespace, pod, container)
	}
	unit := labels.find("SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT")
	if unit != "" {
		return envelope.Origin{Service: envelope.ServiceOfUnit(unit), Host: labels.find("_HOSTNAME")}
	}
	stream := labels.find("logStreamName", "cloudwatch.log.stream")
	if stream != "" {
		return envelope.OfLogStream(stream)
	}
	return envelope.FromPath(labels.find(attr.FilePath, "path", fileNameKey))
}

// labelMaps are the maps in which a shipper may have put what it knows of a line.
type labelMaps []pcommon.Map

// find returns the text of the first of the keys that any of the maps has, or "".
func (maps labelMaps) find(keys ...string) string {
	for _, key := range keys {
		for _, labels := range maps {
			text := describe.TextOf(labels, key)
			if text != "" {
				return text
			}
		}
	}
	return ""
}

// nested returns the maps that these maps hold under a key.
func (maps labelMaps) nested(key string) labelMaps {
	var inner labelMaps
	for _, labels := range maps {
		value, present := labels.Get(key)
		if present && value.Type() == pcommon.ValueTypeMap {
			inner = append(inner, value.Map())
		}
	}
	return inner
}
