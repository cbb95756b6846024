package onvif

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// group is where WS-Discovery's probes go on IPv4.
var group = netip.MustParseAddrPort("239.255.255.250:3702")

// A probeTarget is where to send a probe.
type probeTarget struct {
	To netip.AddrPort
	// Via is the interface for a multicast probe, and From is its address. They are zero to let the system choose.
	Via  *net.Interface
	From netip.Addr
}

// localNetworks returns a target for the multicast group on each of this machine's networks. It sends nothing.
func localNetworks() ([]probeTarget, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	return multicastTargets(interfaces, (*net.Interface).Addrs)
}

// multicastTargets has one for each IPv4 address, since a camera answers only an address that it has a route to.
// Cameras often have a network of their own, which a probe by the default route would miss.
func multicastTargets(interfaces []net.Interface, addressesOf func(*net.Interface) ([]net.Addr, error)) (
	targets []probeTarget, err error,
) {
	const needed = net.FlagUp | net.FlagRunning | net.FlagMulticast
	const unwanted = net.FlagLoopback | net.FlagPointToPoint
	for _, via := range interfaces {
		if via.Flags&needed != needed || via.Flags&unwanted != 0 {
			continue
		}
		addresses, _ := addressesOf(&via) // an interface that has just gone has none
		for _, address := range addresses {
			network, err := netip.ParsePrefix(address.String())
			if err == nil && network.Addr().Is4() {
				targets = append(targets, probeTarget{To: group, Via: &via, From: network.Addr()})
			}
		}
	}
	if len(targets) == 0 {
		return nil, errors.New("no network interface has IPv4 and multicast; give a camera's address")
	}
	return targets, nil
}

var errLoginInAddress = errors.New("an address cannot hold a login")

// parseTarget reads a host, with or without a port.
func parseTarget(address string) (probeTarget, error) {
	if strings.Contains(address, "@") {
		return probeTarget{}, errLoginInAddress
	}
	if strings.Contains(address, "/") { // it is not quoted, since a stream's URL may hold a password
		return probeTarget{}, errors.New("an address must be a host, host:port, or the http:// URL of a device service")
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
		port = strconv.Itoa(int(group.Port()))
	}
	if host == "" {
		return probeTarget{}, fmt.Errorf("the address %q has no host", address)
	}
	to, err := net.ResolveUDPAddr("udp", net.JoinHostPort(host, port))
	if err != nil {
		return probeTarget{}, err
	}
	return probeTarget{To: netip.AddrPortFrom(to.AddrPort().Addr().Unmap(), to.AddrPort().Port())}, nil
}

// parseDevice reads the URL of a device service, for a camera that answers no probe. The path may be left out.
func parseDevice(address string) (deviceInfo, error) {
	if strings.Contains(address, "@") {
		return deviceInfo{}, errLoginInAddress
	}
	service, ok := parseService(address)
	if !ok {
		return deviceInfo{}, errors.New("a device service must have a URL such as http://192.168.1.64:8000")
	}
	if service.Path == "" || service.Path == "/" {
		service.Path = devicePath
	}
	return deviceInfo{Service: service}, nil
}

// devicePath is fixed by the ONVIF Core Specification.
const devicePath = "/onvif/device_service"

// parseService reads the URL of a service, and leaves out any login, which net/http would send in the clear.
func parseService(address string) (*url.URL, bool) {
	service, err := url.Parse(strings.TrimSpace(address))
	if err != nil || service.Scheme != "http" && service.Scheme != "https" || service.Host == "" {
		return nil, false
	}
	service.User = nil
	return service, true
}
