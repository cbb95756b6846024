package onvif

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/ipv4"
)

const (
	mostDevices        = 1024
	mostDevicesPerHost = 32 // so that a host which floods us hides no other
	largestDatagram    = 64 << 10
	socketBuffer       = 4 << 20 // all the cameras of a site answer within half a second

	// UDP may lose a probe, so SOAP-over-UDP repeats it under the same message ID.
	probeCopies = 3
	probeGap    = 150 * time.Millisecond
)

// probeTypes are asked for one by one, since a device must have all the types of a probe to match it.
// The first is that of ONVIF 1.0 and Profile S, and the second that of every later device.
var probeTypes = []string{"dn:NetworkVideoTransmitter", "tds:Device"}

// probeMessage is of WS-Discovery's version of April 2005, which is the one that ONVIF uses.
const probeMessage = `<?xml version="1.0" encoding="UTF-8"?>` +
	`<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"` +
	` xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing"` +
	` xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery"` +
	` xmlns:dn="http://www.onvif.org/ver10/network/wsdl" xmlns:tds="http://www.onvif.org/ver10/device/wsdl">` +
	`<s:Header><a:Action>http://schemas.xmlsoap.org/ws/2005/04/discovery/Probe</a:Action>` +
	`<a:MessageID>%s</a:MessageID>` +
	`<a:ReplyTo><a:Address>http://schemas.xmlsoap.org/ws/2004/08/addressing/role/anonymous</a:Address></a:ReplyTo>` +
	`<a:To>urn:schemas-xmlsoap-org:ws:2005:04:discovery</a:To></s:Header>` +
	`<s:Body><d:Probe><d:Types>%s</d:Types></d:Probe></s:Body></s:Envelope>`

type probeMatches struct {
	RelatesTo string       `xml:"Header>RelatesTo"`
	Matches   []probeMatch `xml:"Body>ProbeMatches>ProbeMatch"`
}

// A probeMatch has three lists, whose items are divided by spaces.
type probeMatch struct{ Types, Scopes, XAddrs string }

// discover probes each target, and returns the devices that answer within a time, in the order of their addresses.
// The error tells of the targets that could not be probed, which cost no other.
func discover(ctx context.Context, targets []probeTarget, wait time.Duration) ([]deviceInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	d := &discovery{found: map[netip.Addr][]deviceInfo{}}
	failures := make([]error, len(targets))
	var probing sync.WaitGroup
	for i, target := range targets {
		probing.Go(func() { failures[i] = d.probe(ctx, target) })
	}
	probing.Wait()
	var devices []deviceInfo
	for _, host := range slices.SortedFunc(maps.Keys(d.found), netip.Addr.Compare) {
		slices.SortFunc(d.found[host], func(a, b deviceInfo) int { return cmp.Compare(a.Service.Host, b.Service.Host) })
		devices = append(devices, d.found[host]...)
	}
	return devices, errors.Join(failures...)
}

// A discovery gathers the answers to all probes.
type discovery struct {
	mu    sync.Mutex
	found map[netip.Addr][]deviceInfo
	count int
}

// probe sends probes to a target, and takes answers until ctx is done.
func (d *discovery) probe(ctx context.Context, target probeTarget) error {
	socket, err := openSocket(target)
	if err != nil {
		return fmt.Errorf("cannot probe %v: %w", target.To, err)
	}
	ids := []string{newMessageID(), newMessageID()} // one for each of probeTypes
	var listening sync.WaitGroup
	listening.Go(func() { d.listen(socket, ids) })
	defer listening.Wait()
	defer socket.Close()
	for range probeCopies {
		for i, kind := range probeTypes {
			_, err := socket.WriteToUDPAddrPort(fmt.Appendf(nil, probeMessage, ids[i], kind), target.To)
			if err != nil {
				return fmt.Errorf("cannot probe %v: %w", target.To, err)
			}
		}
		select {
		case <-time.After(probeGap):
		case <-ctx.Done():
			return nil
		}
	}
	<-ctx.Done()
	return nil
}

func openSocket(target probeTarget) (*net.UDPConn, error) {
	network := "udp6"
	if target.To.Addr().Is4() {
		network = "udp4"
	}
	socket, err := net.ListenUDP(network, net.UDPAddrFromAddrPort(netip.AddrPortFrom(target.From, 0)))
	if err != nil {
		return nil, err
	}
	_ = socket.SetReadBuffer(socketBuffer) // a smaller one serves all but the largest sites
	if target.Via == nil {
		return socket, nil
	}
	err = ipv4.NewPacketConn(socket).SetMulticastInterface(target.Via)
	if err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

// newMessageID returns the URN of a random UUID: RFC 9562, 5.4.
func newMessageID() string {
	var id [16]byte
	rand.Read(id[:])
	id[6] = id[6]&0x0f | 0x40
	id[8] = id[8]&0x3f | 0x80
	return fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// listen takes the answers to some message IDs, until the socket is closed.
func (d *discovery) listen(socket *net.UDPConn, ids []string) {
	datagram := make([]byte, largestDatagram)
	for {
		size, sender, err := socket.ReadFromUDPAddrPort(datagram)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		var answer probeMatches
		if err != nil || decode(datagram[:size], &answer) != nil || !answer.isFor(ids) {
			continue
		}
		host := sender.Addr().Unmap()
		for _, match := range answer.Matches {
			if match.isONVIF() {
				d.add(host, deviceInfo{match.serviceAt(host), match.scope("name"), match.scope("hardware")})
			}
		}
	}
}

// add keeps a device once, however often it answers, so that it is asked for a login only once.
func (d *discovery) add(host netip.Addr, device deviceInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	known := d.found[host]
	isKnown := slices.ContainsFunc(known, device.isSame)
	if !isKnown && len(known) < mostDevicesPerHost && d.count < mostDevices {
		d.found[host] = append(known, device)
		d.count++
	}
}

// isSame reports whether two devices have the same host and port.
func (d deviceInfo) isSame(other deviceInfo) bool {
	return d.Service.Hostname() == other.Service.Hostname() && portOf(d.Service) == portOf(other.Service)
}

func portOf(service *url.URL) string {
	if service.Scheme == "https" {
		return cmp.Or(service.Port(), "443")
	}
	return cmp.Or(service.Port(), "80")
}

// isFor reports whether this answers one of some probes. It allows for a device that leaves out the ID, or its "urn:".
func (m probeMatches) isFor(ids []string) bool {
	relatesTo := strings.TrimSpace(m.RelatesTo)
	return slices.ContainsFunc(ids, func(id string) bool { return strings.HasSuffix(id, relatesTo) })
}

// isONVIF tells a camera from a printer or a PC, which speak WS-Discovery too.
func (m probeMatch) isONVIF() bool {
	return strings.Contains(m.Types, "NetworkVideoTransmitter") || strings.Contains(m.Scopes+m.XAddrs, "onvif")
}

// scope returns the value of a scope such as onvif://www.onvif.org/name/Front%20door.
func (m probeMatch) scope(name string) string {
	for scope := range strings.FieldsSeq(m.Scopes) {
		value, found := strings.CutPrefix(scope, "onvif://www.onvif.org/"+name+"/")
		if found {
			unescaped, _ := url.PathUnescape(value)
			return cmp.Or(unescaped, value)
		}
	}
	return ""
}

// serviceAt returns the URL of the device service on the host that answered. A device may list several addresses, or
// one that it no longer has, or another machine's. Only the port and the path of those are used.
func (m probeMatch) serviceAt(host netip.Addr) *url.URL {
	var listed []*url.URL
	for address := range strings.FieldsSeq(m.XAddrs) {
		if service, ok := parseService(address); ok {
			listed = append(listed, service)
		}
	}
	listed = append(listed, &url.URL{Scheme: "http", Path: devicePath})
	own := slices.IndexFunc(listed, func(service *url.URL) bool { return service.Hostname() == host.String() })
	service := listed[max(own, 0)]
	port := service.Port()
	service.Host = strings.TrimSuffix(net.JoinHostPort(host.String(), port), ":")
	return service
}
