package main

import (
	"context"
	"fmt"
	"time"

	"github.com/coder/websocket"
)

// view watches each camera in turn, as video and as JPEG. It leaves in one of three ways: with a closing handshake,
// without one, or having read nothing.
func view(ctx context.Context, webAddress string, done *work) {
	for visit := 0; ctx.Err() == nil; visit++ {
		time.Sleep(2 * time.Second)
		kind := []string{"video", "jpeg"}[visit/len(sources)%2]
		url := fmt.Sprintf("ws://%s/socket?source=%s&as=%s", webAddress, sources[visit%len(sources)], kind)
		socket, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // the socket owns it
		if err != nil {
			continue // that camera has yet to send a frame
		}
		const stay = 3 * time.Second
		switch visit % 3 {
		case 0:
			time.AfterFunc(stay, func() { _ = socket.Close(websocket.StatusGoingAway, "") })
		case 1:
			time.AfterFunc(stay, func() { _ = socket.CloseNow() })
		case 2:
			time.Sleep(stay)
			_ = socket.CloseNow()
		}
		socket.SetReadLimit(-1)
		for _, _, err := socket.Read(ctx); err == nil; _, _, err = socket.Read(ctx) {
			done.count("viewer's messages, " + kind)
		}
		done.count("viewer's visits")
	}
}
