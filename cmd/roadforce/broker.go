package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/rig/broker"
)

func newBroker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run an MQTT broker for a small site, or one node of a cluster",
		Long: `Run an MQTT broker that keeps its retained messages on disk, until SIGTERM or SIGINT. It listens
beyond loopback only with --users, and with TLS unless told otherwise.

Each line of the users' file is vehicle, operator or node, then a name, then a password. A vehicle may
write only under its own name. Only operators may send commands.`,
		Args: operands(0, 0),
	}
	var o broker.Options
	var keys config.Fleet
	flags := cmd.Flags()
	flags.StringVar(&o.Dir, "dir", "broker", "the `folder` for retained messages")
	listen := flags.String("listen", "127.0.0.1:1883", "where to serve MQTT, as `ip:port`; :port is every address")
	users := flags.String("users", "", "a `file` of logins")
	flags.StringVar(&keys.CertFile, "cert", "", "a `file` with the broker's certificate, in PEM")
	flags.StringVar(&keys.KeyFile, "key", "", "a `file` with its key")
	flags.StringVar(&keys.CAFile, "ca", "", "a `file` with the authority that has signed a certificate for every client and node")
	flags.BoolVar(&o.AllowPlaintext, "allow-plaintext", false, "listen beyond loopback without TLS")
	flags.StringVar(&o.Name, "name", "", "this node's `name` in its cluster")
	cluster := flags.String("cluster", "", "where to meet the other nodes, as `ip:port`")
	flags.StringArrayVar(&o.Peers, "peer", nil, "another node's --cluster, as `host:port`; give each of them")
	cmd.MarkFlagsRequiredTogether("cert", "key")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.Listen, err = listenAddress("--listen", *listen); err != nil {
			return err
		}
		if *cluster != "" {
			if o.Cluster, err = listenAddress("--cluster", *cluster); err != nil {
				return err
			}
		}
		if o.Users, err = readUsers(*users); err != nil {
			return err
		}
		if o.TLS, err = serverTLS(&keys); err != nil {
			return err
		}
		o.Log = logger(cmd)
		b, err := o.Start()
		if err != nil {
			return err
		}
		o.Log.Info("listening", "address", b.URL(), "dir", o.Dir)
		return b.Wait(cmd.Context())
	}
	return cmd
}

func listenAddress(flag, text string) (netip.AddrPort, error) {
	if strings.HasPrefix(text, ":") {
		text = "0.0.0.0" + text
	}
	at, err := netip.ParseAddrPort(strings.Replace(text, "localhost:", "127.0.0.1:", 1))
	if err != nil {
		return at, fmt.Errorf("%s %.80q is not ip:port", flag, text)
	}
	return at, nil
}

func readUsers(path string) ([]broker.User, error) {
	if path == "" {
		return nil, nil
	}
	text, err := config.ReadLines(path)
	if err != nil {
		return nil, err
	}
	users, err := broker.ParseUsers(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return users, nil
}

// serverTLS returns nil if there is no certificate.
func serverTLS(keys *config.Fleet) (*tls.Config, error) {
	if keys.CertFile == "" && keys.CAFile != "" {
		return nil, errors.New("--ca needs --cert and --key")
	} else if keys.CertFile == "" {
		return nil, nil
	}
	_, secure, err := keys.Login()
	if err == nil && secure.RootCAs != nil {
		secure.ClientCAs, secure.ClientAuth = secure.RootCAs, tls.RequireAndVerifyClientCert
	}
	return secure, err
}
