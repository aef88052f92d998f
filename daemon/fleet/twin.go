package fleet

import (
	"bytes"
	"encoding/json"
	"time"
)

// Two processes with one id would take one session from each other for ever. Each finds the other's
// sync message when it returns, takes a client id of its own, and then keeps saying that it is there.
const twinBeat, twinGone = 5 * time.Second, 20 * time.Second

// twin is what a link knows of other processes with its vehicle's id.
type twin struct {
	// introduced says that an earlier connection has left a sync message of its own.
	introduced bool
	// predecessor is the one that was there before, which a broker may bring back from a snapshot.
	predecessor []byte
	heard       time.Time // zero if there has never been a twin
}

func (in *inbox) takeSync(l *letter) {
	var m syncMessage
	if json.Unmarshal(l.payload, &m) != nil || m.Instance == "" || in.instance == "" || m.Instance == in.instance {
		return
	}
	in.update(func() {
		if l.retained && !in.returning {
			in.twin.predecessor = l.payload
		} else if !l.retained || !bytes.Equal(l.payload, in.twin.predecessor) {
			in.twin.heard, in.status.Twin = time.Now(), true
		}
	})
}

// identity returns the client id for the next connection, and whether an earlier one has left a sync message.
func (l *Link) identity() (id string, returning bool) {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	if l.twin.heard.IsZero() {
		return clientID(l.options.Fleet, l.id), l.twin.introduced
	}
	return clientID(l.options.Fleet, l.id, l.instance), true
}

// beat lets a twin hear of this process. Once that has gone, it takes back the status that the two shared.
func (s session) beat() error {
	var was, is bool
	s.update(func() {
		was, is = s.status.Twin, s.status.Twin && time.Since(s.twin.heard) < twinGone
		s.status.Twin = is
	})
	switch {
	case is:
		return s.client.tell(message{s.mirror.topic, s.mirror.message()}, false)
	case was:
		return s.greet()
	}
	return nil
}
