package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"time"
)

// bbolt lets nobody read a file that is open for writing. So the daemon serves its records on a
// socket in the map's folder, a page at a time, and the commands do the rest themselves.

const (
	socketName = "map.sock"
	// How long a command waits for one answer. A write may have to wait for a Tidy.
	readPatience, writePatience = 10 * time.Second, 10 * time.Minute
)

// socketIn names the socket through an open folder, because the name of a socket may have only 107 bytes.
func socketIn(dir *os.File) string { return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName) }

// Serve lets commands read the map, and restore into it, until ctx ends. Only the owner of the process and its group may.
// It returns a function that waits for the end.
func (s *Store) Serve(ctx context.Context) (wait func(), err error) {
	if s.dir == "" {
		return func() {}, nil
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(socketIn(dir)) // it is a dead daemon's, since this one has the lock
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socketIn(dir))
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	server, done := rpc.NewServer(), make(chan struct{})
	if err := errors.Join(os.Chmod(socketIn(dir), 0o660), server.RegisterName("Map", service{s})); err != nil {
		return nil, errors.Join(err, listener.Close(), dir.Close())
	}
	go func() {
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil {
				time.Sleep(100 * time.Millisecond) // as when there are no descriptors left
				continue
			}
			go func() {
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				server.ServeConn(conn)
			}()
		}
	}()
	context.AfterFunc(ctx, func() {
		listener.Close()
		dir.Close()
		close(done)
	})
	return func() { <-done }, nil
}

// The types of a call must be exported, or unnamed.
type (
	pageRequest = struct {
		Prefix, From string
		Limit        int
	}
	pageAnswer = struct{ Page page }
)

type service struct{ *Store }

func (s service) Page(r pageRequest, a *pageAnswer) (err error) {
	a.Page, err = s.page(r.Prefix, r.From, max(1, min(r.Limit, pageRecords)))
	return err
}

func (s service) Merge(records []entry, m *Merged) (err error) {
	*m, err = s.absorb(records)
	return err
}

// remote is the daemon that holds a map.
type remote struct {
	conn   net.Conn
	client *rpc.Client
}

func dial(path string) (*remote, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	conn, err := net.Dial("unix", socketIn(dir))
	if err != nil {
		return nil, err
	}
	return &remote{conn, rpc.NewClient(conn)}, nil
}

func (r *remote) call(method string, limit time.Duration, request, answer any) error {
	err := r.conn.SetDeadline(time.Now().Add(limit))
	if err == nil {
		err = r.client.Call("Map."+method, request, answer)
	}
	if err != nil {
		return fmt.Errorf("ask the daemon that holds the map: %w", err)
	}
	return r.conn.SetDeadline(time.Time{})
}

// scan asks for few records at first, since most scans end at one.
func (r *remote) scan(prefix, from string, visit func(entry) bool) error {
	for limit := 1; ; limit = min(16*limit, pageRecords) {
		var a pageAnswer
		if err := r.call("Page", readPatience, pageRequest{prefix, from, limit}, &a); err != nil {
			return err
		}
		for _, next := range a.Page.Records {
			if !visit(next) {
				return nil
			}
		}
		if from = a.Page.Next; from == "" {
			return nil
		}
	}
}

func (r *remote) absorb(records []entry) (m Merged, err error) {
	err = r.call("Merge", writePatience, records, &m)
	return m, err
}

func (r *remote) close() error {
	r.client.Close() // it has been closed already if the daemon has gone
	return nil
}
