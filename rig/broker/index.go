package broker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
)

// retainedStream is where NATS keeps MQTT's retained messages.
const retainedStream = "$MQTT_rmsgs"

// replicateIndexes runs until ctx ends.
//
// Each node learns of retained messages through a consumer that NATS keeps on just one node, which may be another.
// If that one dies, the first goes on serving clients, but never again hands out anything new. So the consumers
// are given as many copies as their stream has. A node makes its own when its first client comes.
func (b *Broker) replicateIndexes(ctx context.Context, login nats.Option, log *slog.Logger) {
	conn, err := nats.Connect("", nats.InProcessServer(b.server), login, nats.MaxReconnects(-1))
	if err != nil {
		log.Error("the cluster may not survive the loss of a node", "error", err)
		return
	}
	defer conn.Close()
	js, _ := conn.JetStream(nats.MaxWait(2 * time.Second)) // only an option can be wrong
	for check := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-check:
		}
		stream, err := js.StreamInfo(retainedStream)
		if err != nil { // no client has come yet, or the cluster is choosing a leader
			continue
		}
		for consumer := range js.Consumers(retainedStream) {
			if wanted := consumer.Config; max(1, wanted.Replicas) < stream.Config.Replicas {
				wanted.Replicas = stream.Config.Replicas
				if _, err := js.UpdateConsumer(retainedStream, &wanted); err != nil && !errors.Is(err, nats.ErrTimeout) {
					log.Warn("cannot replicate a node's index of retained messages", "error", err)
				}
			}
		}
	}
}
