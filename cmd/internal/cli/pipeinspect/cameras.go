package pipeinspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/onvif"
)

const passwordVariable = "CAMERA_PASSWORD"

const cameraExamples = `  pipe-inspect nms
  pipe-inspect --cameras
  pipe-inspect --cameras --user admin 192.168.7.20 http://192.168.7.21:8000`

// A cameraSearch is the flag --cameras, and those that go with it.
type cameraSearch struct {
	isWanted bool
	user     string
	wait     time.Duration
}

func (s *cameraSearch) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.isWanted, "cameras", false,
		"list the ONVIF cameras on the local network, or at the addresses given, and their streams")
	flags.StringVar(&s.user, "user", "", "log in to cameras with this `name`, and the password in $"+passwordVariable)
	flags.DurationVar(&s.wait, "wait", 3*time.Second, "how long to wait for cameras to answer a probe")
}

// run lists the cameras at some addresses, or if there are none, on the local network.
func (s *cameraSearch) run(ctx context.Context, out io.Writer, addresses []string) error {
	password, err := s.password()
	if err != nil {
		return cli.Misuse(err)
	}
	if s.wait <= 0 {
		return cli.Misuse(errors.New("--wait must be more than 0"))
	}
	cameras, err := onvif.Find(ctx, onvif.Search{Addresses: addresses, User: s.user, Password: password, Wait: s.wait})
	if errors.Is(err, onvif.ErrAddress) {
		return cli.Misuse(err)
	}
	for _, camera := range cameras {
		showCamera(out, camera)
	}
	if len(cameras) == 0 && err == nil {
		fmt.Fprintln(out, "No camera answered. Turn on ONVIF in its settings, or give its IP or http://IP:PORT.")
	}
	return err
}

// password returns none unless --user asks for it, even if it is set: any device on the network can answer.
func (s *cameraSearch) password() (string, error) {
	if s.user == "" {
		return "", nil
	}
	if strings.Contains(s.user, ":") {
		return "", errors.New("--user takes only the name; put the password in " + passwordVariable)
	}
	password, isSet := os.LookupEnv(passwordVariable)
	if !isSet {
		return "", errors.New("--user needs the password in the environment variable " + passwordVariable)
	}
	return password, nil
}

func showCamera(out io.Writer, camera onvif.Camera) {
	title := slices.Compact([]string{camera.Host, camera.Name, camera.Hardware})
	title = slices.DeleteFunc(title, func(part string) bool { return part == "" })
	fmt.Fprintln(out, strings.Join(title, "  "))
	for _, stream := range camera.Streams {
		video := stream.Encoding
		if stream.Width > 0 {
			video += fmt.Sprintf(" %dx%d", stream.Width, stream.Height)
		}
		address := stream.URI
		if stream.Err != nil {
			address = stream.Err.Error()
		}
		fmt.Fprintf(out, "  %s\t%s\t%s\n", stream.Profile, video, address)
	}
	switch {
	case errors.Is(camera.Err, onvif.ErrLoginNeeded):
		fmt.Fprintf(out, "  %v: give --user, and the password in %s\n", camera.Err, passwordVariable)
	case camera.Err != nil:
		fmt.Fprintf(out, "  %v\n", camera.Err)
	}
}
