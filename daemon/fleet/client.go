package fleet

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	connectTimeout = 5 * time.Second
	// writeTimeout lets the largest experience through at 26 kB/s.
	writeTimeout = 10 * time.Second
	// A broker that has been silent for keepAlive is pinged, and has pingTimeout to answer.
	keepAlive   = 10 * time.Second
	pingTimeout = 5 * time.Second
	// hangUpTime is how long the broker has to close the connection after DISCONNECT.
	hangUpTime = 200 * time.Millisecond
)

// client is one connection to the broker, with a clean session. It never reconnects and
// queues nothing, because paho loses or reorders what it queues. Every method returns as
// soon as the connection ends.
type client struct {
	paho mqtt.Client
	conn net.Conn
	// alive ends with the connection, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc
}

// connect makes one attempt. The connection lasts until it fails, ctx ends or it is closed.
func connect(ctx context.Context, o Options, options *mqtt.ClientOptions) (*client, error) {
	var secure *tls.Config
	if o.Login != nil {
		var err error
		if options.Password, secure, err = o.Login(); err != nil {
			return nil, fmt.Errorf("log in: %w", err)
		}
	}
	c := &client{}
	c.alive, c.end = context.WithCancelCause(ctx)
	c.paho = mqtt.NewClient(options.AddBroker(o.Broker).SetUsername(o.Username).
		SetProtocolVersion(4). // 3.1.1; left unset, paho tries again with 3.1 after any failure
		SetAutoReconnect(false).
		SetConnectTimeout(connectTimeout).
		SetWriteTimeout(writeTimeout).
		SetKeepAlive(keepAlive).
		SetPingTimeout(pingTimeout).
		SetMaxIncomingPacketSize(maxPacket).
		SetConnectionLostHandler(func(_ mqtt.Client, err error) { c.end(fmt.Errorf("connection lost: %w", err)) }).
		SetCustomOpenConnectionFn(func(broker *url.URL, _ mqtt.ClientOptions) (_ net.Conn, err error) {
			c.conn, err = dial(c.alive, broker, secure)
			return c.conn, err
		}))

	connecting := c.paho.Connect()
	context.AfterFunc(c.alive, func() {
		connecting.Wait()
		c.paho.Disconnect(0) // ends paho's goroutines, which overlook a socket closed under them
	})
	if err := c.wait(connecting); err != nil {
		c.close()
		return nil, fmt.Errorf("connect: %w", err)
	}
	return c, nil
}

// close drops the connection. Unless it follows disconnect, the broker publishes the will.
func (c *client) close() { c.end(net.ErrClosed) }

// disconnect ends the session cleanly, and lets the broker hang up. paho would close the
// socket at once, which resets it if messages are still coming in, and a broker that sees
// the reset first publishes the will.
func (c *client) disconnect() error {
	if err := packets.NewControlPacket(packets.Disconnect).Write(c.conn); err != nil {
		return fmt.Errorf("disconnect: %w", err)
	}
	select {
	case <-c.alive.Done():
	case <-time.After(hangUpTime):
	}
	return nil
}

// start makes a request and returns once paho has taken it, so requests keep their order.
// The goroutine is there because paho blocks for writeTimeout if the connection ends just then.
func (c *client) start(request func() mqtt.Token) (mqtt.Token, error) {
	taken := make(chan mqtt.Token, 1)
	go func() { taken <- request() }()
	select {
	case token := <-taken:
		return token, nil
	case <-c.alive.Done():
		return nil, context.Cause(c.alive)
	}
}

func (c *client) wait(token mqtt.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-c.alive.Done():
		return context.Cause(c.alive)
	}
}

func (c *client) do(request func() mqtt.Token) (mqtt.Token, error) {
	token, err := c.start(request)
	if err != nil {
		return nil, err
	}
	return token, c.wait(token)
}

// message is something to retain.
type message struct {
	topic   string
	payload []byte
}

// retain publishes at QoS 1, without waiting between messages, and returns how many of
// them, from the first, the broker has acknowledged.
func (c *client) retain(messages ...message) (acknowledged int, err error) {
	tokens := make([]mqtt.Token, len(messages))
	for i, m := range messages {
		if tokens[i], err = c.start(func() mqtt.Token { return c.paho.Publish(m.topic, 1, true, m.payload) }); err != nil {
			return 0, fmt.Errorf("publish: %w", err)
		}
	}
	for i, token := range tokens {
		if err := c.wait(token); err != nil {
			return i, fmt.Errorf("publish: %w", err)
		}
	}
	return len(tokens), nil
}

// tell publishes at QoS 0, not retained.
func (c *client) tell(topic string, payload []byte) error {
	if _, err := c.do(func() mqtt.Token { return c.paho.Publish(topic, 0, false, payload) }); err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	return nil
}

// subscribe returns whether the broker granted each filter.
//
// It asks for QoS 0. A clean session loses its unacknowledged messages with the connection
// anyway, so QoS 1 would add only acknowledgements and, on NATS, a consumer for each filter.
func (c *client) subscribe(filters ...string) (granted map[string]bool, err error) {
	request := map[string]byte{}
	for _, filter := range filters {
		request[filter] = 0
	}
	token, err := c.do(func() mqtt.Token { return c.paho.SubscribeMultiple(request, nil) })
	if err != nil {
		return nil, fmt.Errorf("subscribe: %w", err)
	}
	const failure = 0x80
	granted = map[string]bool{}
	for filter, code := range token.(*mqtt.SubscribeToken).Result() {
		granted[filter] = code != failure
	}
	return granted, nil
}

func (c *client) unsubscribe(filters ...string) error {
	if len(filters) == 0 {
		return nil
	}
	if _, err := c.do(func() mqtt.Token { return c.paho.Unsubscribe(filters...) }); err != nil {
		return fmt.Errorf("unsubscribe: %w", err)
	}
	return nil
}
