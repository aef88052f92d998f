//go:build !linux

package fleet

import "net"

// acknowledgePromptly needs an option that only Linux has.
func acknowledgePromptly(conn *net.TCPConn) net.Conn { return conn }
