// Soak has pipe-launch watch four faulty cameras on loopback, with tracking, zones, recording and a viewer that comes
// and goes. Beside them it watches seven RTSP and HTTP cameras with quirks, of which five keep failing and returning.
// It fails if memory, descriptors or goroutines grow, if any of that work was not done, or if one of the two steady
// cameras loses a frame. It needs ffmpeg.
//
//	make build && go run ./bench/soak
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	loopback  = "127.0.0.1"
	clipBytes = 1 << 20 // which fills in the first period
)

func main() {
	length := flag.Duration("for", 30*time.Minute, "how long to run")
	command := flag.String("command", "bin/pipe-launch", "the build to try")
	flag.Parse()
	if err := soak(*command, *length); err != nil {
		log.Fatal(err)
	}
}

func soak(command string, length time.Duration) error {
	folder, err := os.MkdirTemp("", "weft-soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	command, err = filepath.Abs(command)
	if err != nil {
		return err
	}
	videos, err := encodeVideos()
	if err != nil {
		return err
	}
	if err := writeScene(folder); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cameras, err := startCameras(ctx, videos)
	if err != nil {
		return err
	}
	quirky, err := startQuirkyCameras(ctx)
	if err != nil {
		return err
	}
	metrics := loopback + ":" + freePort("tcp")
	webAddress := loopback + ":" + freePort("tcp")
	job := exec.CommandContext(ctx, command, "-q", "--metrics", metrics, cameras+quirky+fmt.Sprintf(`
		funnel name=all ! preprocess ! infer model=spots.onnx ! nms ! track ! zones config=zones.json
		! clipsink pre-roll=1s post-roll=1s max-bytes=%d location=clips/{source}/{time}.mp4
		! tee name=t ! websink address=%s t. ! funnel name=results ! jsonsink
		funnel name=jpegs ! preprocess ! infer model=spots.onnx ! nms ! track ! results.`, clipBytes, webAddress))
	job.Dir, job.Stderr = folder, os.Stderr
	results, err := job.StdoutPipe()
	if err != nil {
		return err
	}
	if err := job.Start(); err != nil {
		return err
	}
	done := newWork()
	read := make(chan error)
	go func() { read <- done.readResults(results) }()
	go view(ctx, webAddress, done)

	samples, sampleErr := sample(metrics, length)
	endQuirkyCameras()
	// The job is ended even if sampling has failed.
	signalErr := job.Process.Signal(os.Interrupt)
	readErr := <-read
	waitErr := job.Wait()
	if err := errors.Join(sampleErr, signalErr, readErr, waitErr); err != nil {
		return err
	}
	cpu := job.ProcessState.UserTime() + job.ProcessState.SystemTime()
	fmt.Printf("%v, on %.1f%% of a core\n\n", length, 100*cpu.Seconds()/length.Seconds())
	return errors.Join(
		reportGrowth(samples),
		reportQuirkyCameras(done),
		done.report(samples[len(samples)-1], filepath.Join(folder, "clips")),
	)
}

// freePort gives "0" if there is none, with which the soak then fails.
func freePort(network string) string {
	address := ":0"
	if network == "tcp" {
		if listener, err := net.Listen(network, loopback+address); err == nil {
			defer listener.Close()
			address = listener.Addr().String()
		}
	} else if socket, err := net.ListenPacket(network, loopback+address); err == nil {
		defer socket.Close()
		address = socket.LocalAddr().String()
	}
	_, port, _ := net.SplitHostPort(address)
	return port
}
