package broker

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"roadforce/mechanisms/vehicle"
)

// Role says what a user may do.
type Role string

// The roles, as a file of users spells them.
const (
	// Vehicle may write only under its own name, and read only what it drives with.
	Vehicle Role = "vehicle"
	// Operator may read and write every topic.
	Operator Role = "operator"
	// Node is the login that the nodes of a cluster share.
	Node Role = "node"
)

// User is one login. Its password may be a bcrypt hash, unless it is a node's.
type User struct {
	Role           Role
	Name, Password string
}

var userLine = regexp.MustCompile(`^(\S+)\s+(\S+)\s+(.+)$`)

// ParseUsers reads lines of a role, a name and a password. No error repeats a line.
func ParseUsers(text string) (users []User, err error) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var u User
		if words := userLine.FindStringSubmatch(line); words != nil {
			u = User{Role(strings.ToLower(words[1])), words[2], words[3]}
		}
		switch {
		case u.Role != Vehicle && u.Role != Operator && u.Role != Node:
			return nil, fmt.Errorf("line %d is not vehicle, operator or node, then a name, then a password, with spaces between", i+1)
		case !vehicle.ValidName(u.Name):
			return nil, fmt.Errorf("line %d: a name is 1 to 64 letters, digits, _ and -", i+1)
		case slices.ContainsFunc(users, func(other User) bool { return other.Name == u.Name || other.Role == Node && u.Role == Node }):
			return nil, fmt.Errorf("line %d: each name may come once, and so may node", i+1)
		}
		users = append(users, u)
	}
	if users == nil {
		return nil, errors.New("there is no user in it")
	}
	return users, nil
}

// accounts returns the users as NATS takes them. The rules are those of config/examples/mosquitto.acl.
func accounts(users []User) (clients []*server.User, node *User) {
	for _, u := range users {
		client := &server.User{Username: u.Name, Password: u.Password, AllowedConnectionTypes: map[string]struct{}{"MQTT": {}}}
		switch own := "vehicle." + u.Name + "."; u.Role {
		case Node:
			node = &u
			continue
		case Vehicle:
			client.Permissions = &server.Permissions{
				Publish: inFleets(own+"status", own+"spec", own+"health", own+"state", own+"dynamics", own+"reply", own+"sync", own+"relayed.*.*",
					"experience.*."+u.Name+".*", "hazard.*."+u.Name, "holdings.*."+u.Name),
				Subscribe: inFleets(own+">", "experience.>", "hazard.>", "holdings.>", "context.>", "forget.>"),
			}
		case Operator:
		}
		clients = append(clients, client)
	}
	return clients, node
}

func inFleets(subjects ...string) *server.SubjectPermission {
	p := &server.SubjectPermission{}
	for _, s := range subjects {
		p.Allow = append(p.Allow, "roadforce.v1.*."+s)
	}
	return p
}
