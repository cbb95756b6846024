package onvif

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// ErrAddress is in the chain of the error for one of [Search.Addresses] that is malformed, or cannot be resolved.
var ErrAddress = errors.New("not a camera's address")

// An addressError is an [ErrAddress] that reads as its cause does.
type addressError struct{ cause error }

func (e addressError) Error() string { return e.cause.Error() }

func (e addressError) Unwrap() []error { return []error{ErrAddress, e.cause} }

const defaultWait = 3 * time.Second

// A Search says where to look for cameras, and how to log in. The zero value probes the local networks, with no login.
type Search struct {
	// Addresses are hosts to probe, such as 192.168.7.20, or the URLs of device services, such as
	// http://192.168.7.20:8000, which are asked with no probe. With none, each local IPv4 network is probed.
	Addresses []string
	// User and Password are tried on each camera that asks for a login, and not again once they have failed there.
	// Any device can answer a probe, and a weak password can be guessed from its digest. So on a network that you do
	// not trust, give them only along with Addresses.
	User, Password string
	// Wait is how long to wait for answers to a probe. The default is 3 s.
	Wait time.Duration
}

// Find returns the cameras that answer a probe, in the order of their addresses, and then those whose URL is given.
// After the probe, it takes up to 30 s to ask them for their streams. One that fails has the reason in [Camera.Err].
//
// If an address is bad, the error is an [ErrAddress], and no camera is contacted. Any other error tells of hosts or
// networks that could not be probed, and comes along with the cameras that were found elsewhere.
func Find(ctx context.Context, search Search) ([]Camera, error) {
	targets, named, err := parseAddresses(search.Addresses)
	if err != nil {
		return nil, addressError{err}
	}
	if len(search.Addresses) == 0 {
		targets, err = localNetworks()
		if err != nil {
			return nil, err
		}
	}
	if search.Wait <= 0 {
		search.Wait = defaultWait
	}

	devices, probeErr := discover(ctx, targets, search.Wait)
	for _, device := range named {
		if !slices.ContainsFunc(devices, device.isSame) {
			devices = append(devices, device)
		}
	}
	return describe(ctx, devices, credentials{search.User, search.Password}), probeErr
}

// parseAddresses returns the hosts to probe, and the devices whose URL is given.
func parseAddresses(addresses []string) (targets []probeTarget, devices []deviceInfo, err error) {
	for _, address := range addresses {
		if strings.Contains(address, "://") {
			device, err := parseDevice(address)
			if err != nil {
				return nil, nil, err
			}
			devices = append(devices, device)
			continue
		}
		target, err := parseTarget(address)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, target)
	}
	return targets, devices, nil
}
