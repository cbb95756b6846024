// Camera watches cameras, and serves a page with their live pictures, events and history.
// It uses only Weft's public API.
//
//	camera [--listen 127.0.0.1:8080] [--data DIR] [SOURCE...]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/weft/weft/elements/output"
)

type options struct {
	web       output.Site
	data      string
	model     string
	classes   []string
	clipBytes *int64 // nil unless the flag is given
	sources   []string
	// These are of the camera to add to a folder that has never had one.
	firstName   string
	firstSource source
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("camera: ")
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore) // so that a second signal aborts
	err := run(ctx, parseFlags(), func(address string) { fmt.Printf("Open http://%s\n", address) })
	if errors.Is(err, output.ErrNeedsToken) {
		log.Fatalf("%v; set CAMERA_TOKEN or --token", err)
	} else if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (o options) {
	config, _ := os.UserConfigDir() // without one, the default is in the working folder
	flag.StringVar(&o.web.Address, "listen", "127.0.0.1:8080",
		"the `address` to serve on; anything but loopback needs a token")
	flag.StringVar(&o.web.Token, "token", "",
		"the `secret` that a browser must give once, as /?token=...; by default $CAMERA_TOKEN")
	const hostsUsage = "further `names` by which browsers may reach this machine, with commas between"
	flag.Func("hosts", hostsUsage, func(names string) error {
		o.web.Hosts = strings.Split(names, ",")
		return nil
	})
	flag.StringVar(&o.data, "data", filepath.Join(config, "weft-camera"),
		"the `folder` for settings, events, counts and clips")
	flag.StringVar(&o.model, "model", defaultModel,
		"the `detector`: a file, a name from \"pipe-model list\", or names in order of preference")
	const classesUsage = "the `labels` to keep, with commas between; " +
		"by default all, or for yolox-nano and objects people, vehicles and pets"
	flag.Func("classes", classesUsage, func(labels string) error {
		o.classes = strings.Split(labels, ",")
		return nil
	})
	const budgetUsage = "the most that each camera's clips may take, as a `size` such as 10GB; " +
		"by default what the page has set, or 1GiB"
	flag.Func("clip-bytes", budgetUsage, func(size string) error {
		bytes, err := parseBytes(size)
		o.clipBytes = &bytes
		return err
	})
	flag.BoolFunc("version", "print the version and the commit", func(string) error {
		fmt.Println("camera version", version())
		os.Exit(0)
		return nil
	})
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "usage: camera [flags] [SOURCE...]\n\n")
		fmt.Fprint(os.Stderr, "A source is a camera's URL, a video device or a file.\n\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.firstName, o.firstSource = firstCamera()
	o.web.Token = cmp.Or(o.web.Token, os.Getenv("CAMERA_TOKEN"))
	o.sources = flag.Args()
	return o
}

// run serves until ctx is done, and then finishes each camera's clip.
func run(ctx context.Context, o options, ready func(address string)) error {
	a, err := openApp(o)
	if err != nil {
		return err
	}
	defer a.close()
	err = a.chooseDetector(ctx)
	if ctx.Err() != nil { // it was stopped during a download
		return nil
	}
	if err != nil {
		return err
	}
	// The address is claimed before any camera starts, and requests wait until all have.
	routes, started := a.routes(), make(chan struct{})
	server, err := o.web.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-started
		routes.ServeHTTP(w, r)
	}))
	if err != nil {
		return err
	}
	defer server.Close()
	err = a.start()
	close(started)
	if err != nil {
		return err
	}
	if o.web.Token != "" {
		ready(server.Addr + "/?token=YOUR_TOKEN")
	} else {
		ready(server.Addr)
	}
	<-ctx.Done()
	return nil
}
