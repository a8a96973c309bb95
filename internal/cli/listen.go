package cli

import (
	"cmp"
	"net"
)

// ListenAddress resolves the value of a -listen flag. A port alone means loopback.
func ListenAddress(text string) (*net.TCPAddr, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "", text
	}
	return net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}
