package fleet

import (
	"net"
	"syscall"
)

// acknowledgePromptly turns off TCP's delayed acknowledgements. Mosquitto leaves Nagle's
// algorithm on, and so holds back the end of each burst until the start is acknowledged:
// 40 ms for every round of subscriptions, and for every batch from the outbox.
func acknowledgePromptly(conn *net.TCPConn) net.Conn {
	raw, err := conn.SyscallConn()
	if err != nil {
		return conn
	}
	return promptConn{conn, raw}
}

type promptConn struct {
	net.Conn
	raw syscall.RawConn
}

// Read sets the option every time, because the kernel clears it. A failure costs only time.
func (c promptConn) Read(p []byte) (int, error) {
	_ = c.raw.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
	})
	return c.Conn.Read(p)
}
