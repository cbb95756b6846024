package libav

// #include "ffmpeg.h"
import "C"

import (
	"slices"
	"time"
)

// This file tells real video from a cover, thumbnails or a few slides. Matroska and MPEG-TS neither mark those nor
// count their frames, and a pipe cannot go back, so the demuxer reads ahead until the packets show it.

const (
	// mostReadAhead bounds the bytes that are kept meanwhile.
	mostReadAhead = 256 << 20
	// packetCost stands for what a packet takes besides its data.
	packetCost = 1 << 10
	// latestStart is how long a track that has no frame yet is waited for.
	latestStart = 10 * time.Second
)

// A videoMeasure is what it takes to count as real video.
type videoMeasure struct {
	frames      int
	longestStep time.Duration // from one frame to the next, on average
}

var (
	predictedVideo = videoMeasure{frames: 10, longestStep: 1500 * time.Millisecond}
	// Thumbnails are all key frames, and may come once a second.
	keyFrameVideo = videoMeasure{frames: 25, longestStep: 600 * time.Millisecond}
)

// A candidate is a video track, with what has been read of it.
type candidate struct {
	*track
	frames      int
	first, last time.Duration // of those frames
	isPredicted bool          // one of them is not a key frame
}

func (c *candidate) add(p packet, at time.Duration) {
	if c.frames == 0 {
		c.first = at
	}
	c.frames++
	c.last = at
	c.isPredicted = c.isPredicted || !p.isKey()
}

func (c *candidate) isVideo() bool {
	measure := keyFrameVideo
	if c.isPredicted {
		measure = predictedVideo
	}
	return c.frames >= measure.frames && c.last-c.first <= time.Duration(c.frames-1)*measure.longestStep
}

// mayBeVideo reports whether the track has kept pace so far, given how long the file has run.
func (c *candidate) mayBeVideo(now time.Duration) bool {
	if c.frames == 0 {
		return now < latestStart
	}
	if c.frames >= keyFrameVideo.frames {
		return c.isVideo()
	}
	return now-c.first <= time.Duration(c.frames+1)*predictedVideo.longestStep
}

// mainVideo returns the first track that is real video. If none is, as in a very short clip or a slide show, it is the
// first with over half as many frames as any. Tracks must be the file's video tracks, none of which has been read.
func (d *demuxer) mainVideo(tracks []*track) *track {
	var candidates []*candidate
	for _, t := range tracks {
		candidates = append(candidates, &candidate{track: t})
	}
	start, now := noTime, time.Duration(0)
	for size := 0; size < mostReadAhead; {
		p, ok := d.readAhead()
		if !ok {
			break
		}
		size += int(p.av.size) + packetCost
		i := slices.IndexFunc(tracks, func(t *track) bool { return t.stream.index == p.av.stream_index })
		if i < 0 {
			continue
		}
		if at := tracks[i].since(0, max(p.av.dts, p.av.pts)); at != noTime {
			if start == noTime {
				start = at
			}
			now = max(now, at-start)
		}
		candidates[i].add(p, now)
		first := slices.IndexFunc(candidates, func(c *candidate) bool { return c.isVideo() || c.mayBeVideo(now) })
		if first >= 0 && candidates[first].isVideo() {
			return tracks[first]
		}
	}
	if i := slices.IndexFunc(candidates, (*candidate).isVideo); i >= 0 {
		return tracks[i]
	}
	most := slices.MaxFunc(candidates, func(a, b *candidate) int { return a.frames - b.frames }).frames
	i := slices.IndexFunc(candidates, func(c *candidate) bool { return 2*c.frames > most })
	return tracks[max(i, 0)]
}
