package config

import (
	"encoding/json"
	"fmt"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
)

// MaxPolicyBytes is room for some ten million speeds.
const MaxPolicyBytes = 64 << 20

// LoadPolicy reads the policy for the route's path. It returns nil if the config names none.
func (c *Config) LoadPolicy(route *geo.Path) (policy *imitation.Policy, err error) {
	path := c.Control.PolicyPath
	if path == "" {
		return policy, nil
	}
	policy = &imitation.Policy{}
	text, err := ReadText(path, MaxPolicyBytes, "a policy")
	if err == nil {
		err = json.Unmarshal(text, policy)
	}
	if err == nil {
		err = policy.Validate(route)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return policy, nil
}
