package apiserverincidentsconnector

import (
	"cmp"

	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/diagnose/live"
)

// logChange writes a start or an end to the collector's own log, for those whose backend takes no logs.
// The id is in the message, because the collector's logger leaves out messages that repeat.
func logChange(logger *zap.Logger, cluster clusterID, change *live.Change) {
	var culprits []string
	for _, culprit := range change.Culprits {
		culprits = append(culprits, culprit.Name)
	}
	fields := []zap.Field{
		zap.String("kind", change.Kind),
		zap.String("id", change.ID),
		zap.Strings("culprits", culprits),
		zap.String("summary", change.Summary),
	}
	if name := cmp.Or(cluster.name, cluster.uid); name != "" {
		fields = append(fields, zap.String("cluster", name))
	}
	if change.Ending == "" {
		logger.Info("Incident started: "+change.ID, fields...)
		return
	}
	logger.Info("Incident ended: "+change.ID, append(fields, zap.String("ended_by", string(change.Ending)))...)
}
