package fleet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net"
	"net/url"
	"slices"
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
	// answerTimeout ends a connection on which pings are answered and a request is not, as happens when a
	// cluster loses the node that had the request.
	answerTimeout = 15 * time.Second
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

// Access says how to reach a fleet.
type Access struct {
	// Brokers are the addresses of one broker or cluster, in the form tcp://host:port or tls://host:port.
	Brokers  []string
	Username string
	// Login, if there is one, is asked before each connection, so a secret can be replaced.
	Login func() (password string, secure *tls.Config, err error)
	// Fleet must pass vehicle.ValidName.
	Fleet string
}

// order returns the brokers in the order in which a client tries them. Its name decides the first,
// which spreads a fleet over a cluster.
func (a Access) order(name string) []string {
	first := int(crc32.ChecksumIEEE([]byte(name)) % uint32(len(a.Brokers)))
	return slices.Concat(a.Brokers[first:], a.Brokers[:first])
}

// connect makes one attempt. The connection lasts until it fails, ctx ends or it is closed.
func connect(ctx context.Context, o Access, broker string, options *mqtt.ClientOptions) (*client, error) {
	var secure *tls.Config
	if o.Login != nil {
		var err error
		if options.Password, secure, err = o.Login(); err != nil {
			return nil, fmt.Errorf("log in: %w", err)
		}
	}
	c := &client{}
	c.alive, c.end = context.WithCancelCause(ctx)
	c.paho = mqtt.NewClient(options.AddBroker(broker).SetUsername(o.Username).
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
	case <-time.After(answerTimeout):
		c.end(errors.New("the broker has stopped answering"))
		return context.Cause(c.alive)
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

// message is something to publish. If it is retained, no payload clears its topic.
type message struct {
	topic   string
	payload []byte
}

// retain publishes at QoS 1, without waiting between messages, and returns once the broker has acknowledged them.
func (c *client) retain(messages ...message) (err error) {
	tokens := make([]mqtt.Token, len(messages))
	for i, m := range messages {
		if tokens[i], err = c.start(func() mqtt.Token { return c.paho.Publish(m.topic, 1, true, m.payload) }); err != nil {
			return fmt.Errorf("publish: %w", err)
		}
	}
	for _, token := range tokens {
		if err := c.wait(token); err != nil {
			return fmt.Errorf("publish: %w", err)
		}
	}
	return nil
}

// tell publishes a message that is not retained.
func (c *client) tell(m message, acknowledged bool) error {
	qos := map[bool]byte{true: 1}[acknowledged]
	if _, err := c.do(func() mqtt.Token { return c.paho.Publish(m.topic, qos, false, m.payload) }); err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	return nil
}

// subscribe returns whether the broker granted every filter.
//
// It asks for QoS 0. A clean session loses its unacknowledged messages with the connection
// anyway, so QoS 1 would add only acknowledgements and, on NATS, a consumer for each filter.
func (c *client) subscribe(filters ...string) (granted bool, err error) {
	if len(filters) == 0 {
		return true, nil
	}
	request := map[string]byte{}
	for _, filter := range filters {
		request[filter] = 0
	}
	token, err := c.do(func() mqtt.Token { return c.paho.SubscribeMultiple(request, nil) })
	if err != nil {
		return false, fmt.Errorf("subscribe: %w", err)
	}
	const failure = 0x80
	return !slices.Contains(slices.Collect(maps.Values(token.(*mqtt.SubscribeToken).Result())), failure), nil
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
