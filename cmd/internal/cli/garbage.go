package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects when there is as much garbage as there is live data, since it takes more data to be more work to scan.
// But most of a large heap here is a model's weights, which hold no pointers and cost nothing. Left alone, a model of
// 250 MB would take 500.

// ampleGarbage is enough that collecting any less often would save no time worth having.
const ampleGarbage = 32 << 20

// limitGarbage adjusts the collector after each collection, unless the user has set GOGC.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(garbagePercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))

	// Nothing refers to this, so its cleanup runs after the next collection.
	sentinel := new(*int)
	runtime.AddCleanup(sentinel, func(struct{}) { limitGarbage() }, struct{}{})
}

// garbagePercent returns how much garbage to allow, as a share of the live bytes, of which so many must be scanned.
func garbagePercent(live, scanned uint64) int {
	const least, usual = 10, 100
	percent := 100 * max(scanned, ampleGarbage) / max(live, 1)
	return int(min(max(percent, least), usual))
}
