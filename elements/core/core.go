// Package core holds the elements that know nothing of any codec or model: files, queues, branches, and the ways
// in from Go. Importing it registers them. The way out to Go, appsink, is in package pipeline.
package core

import "github.com/weft/weft/pipeline"

// passThrough is the traits of an element that only passes buffers on.
const passThrough = pipeline.Blind | pipeline.Relays
