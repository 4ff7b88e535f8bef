package apiserverincidentsconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
)

const (
	sendEvery = time.Second
	// lastSendTimeout keeps a full queue from holding up the collector's shutdown.
	lastSendTimeout = 5 * time.Second
)

// sender writes one of the connector's outputs. It has a goroutine of its own, so a slow consumer holds up nothing else.
type sender interface {
	// send hands on what is due.
	send(ctx context.Context)
	// sendLast is the last call.
	sendLast(ctx context.Context)
}

// incidentsConnector is one output of a diagnosis.
type incidentsConnector struct {
	diagnosis *diagnosis
	sender    sender
	sending   loop
}

func (*incidentsConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *incidentsConnector) Start(context.Context, component.Host) error {
	c.diagnosis.start()
	c.sending.start(sendEvery, c.sender.send)
	return nil
}

// Shutdown comes after that of all the components before the connector, so the first output to stop can end the diagnosis.
func (c *incidentsConnector) Shutdown(ctx context.Context) error {
	c.diagnosis.finish()
	c.sending.stop()
	ctx, cancel := context.WithTimeout(ctx, lastSendTimeout)
	defer cancel()
	c.sender.sendLast(ctx)
	return nil
}

// ConsumeLogs calls no other consumer, and so cannot fail.
func (c *incidentsConnector) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if c.diagnosis.isFedBy(c) {
		c.diagnosis.add(ctx, logs)
	}
	return nil
}
