package main

import (
	"context"
	"errors"
	"strings"

	"github.com/weft/weft/onvif"
)

// A discoveryRequest looks for ONVIF cameras at one address, or with none, on the local networks.
type discoveryRequest struct {
	Address  string `json:"address"`
	User     string `json:"user"`
	Password string `json:"password"`
}

type foundCamera struct {
	Host       string        `json:"host"`
	Name       string        `json:"name"`
	Hardware   string        `json:"hardware"`
	Service    string        `json:"service"`
	NeedsLogin bool          `json:"needs_login"`
	Trouble    string        `json:"trouble"`
	Streams    []foundStream `json:"streams"`
}

type foundStream struct {
	Profile  string `json:"profile"`
	Encoding string `json:"encoding"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Source   string `json:"source"`
}

func discover(ctx context.Context, request discoveryRequest) ([]foundCamera, error) {
	search := onvif.Search{User: strings.TrimSpace(request.User), Password: request.Password}
	if address := strings.TrimSpace(request.Address); address != "" {
		search.Addresses = []string{address}
	} else if request.User != "" || request.Password != "" {
		return nil, refuse("choose the camera to log in to, since any device on the network can answer a search")
	}
	cameras, err := onvif.Find(ctx, search)
	if errors.Is(err, onvif.ErrAddress) {
		return nil, badRequest{err}
	}
	if err != nil && len(cameras) == 0 {
		return nil, asBadGateway(err)
	}
	found := []foundCamera{}
	for _, c := range cameras {
		found = append(found, foundCameraOf(c))
	}
	return found, nil
}

func foundCameraOf(c onvif.Camera) foundCamera {
	found := foundCamera{Host: c.Host, Name: c.Name, Hardware: c.Hardware, Service: c.Service, Streams: []foundStream{}}
	found.NeedsLogin = errors.Is(c.Err, onvif.ErrLoginNeeded) || errors.Is(c.Err, onvif.ErrLoginRefused)
	if c.Err != nil {
		found.Trouble = c.Err.Error()
	}
	for _, s := range c.Streams {
		// A device must not name one of this machine's webcams or ports.
		if _, isAddress := parseAddress(s.URI); isAddress {
			found.Streams = append(found.Streams, foundStream{s.Profile, s.Encoding, s.Width, s.Height, s.URI})
		}
	}
	return found
}
