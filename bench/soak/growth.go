package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A reading is the job's metrics at one time, each summed over its labels.
type reading map[string]float64

// The run is cut into periods, of which the first is for warming up.
const periods, readingsAPeriod = 6, 60

func sample(address string, length time.Duration) (all []reading, err error) {
	client := http.Client{Timeout: time.Minute}
	time.Sleep(5 * time.Second) // for the job to listen
	for tick := time.Tick(length / periods / readingsAPeriod); len(all) < periods*readingsAPeriod; <-tick {
		response, err := client.Get("http://" + address + "/metrics")
		if err != nil {
			return nil, err
		}
		r := reading{}
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			words := strings.Fields(lines.Text())
			name, _, _ := strings.Cut(words[0], "{")
			if value, err := strconv.ParseFloat(words[len(words)-1], 64); err == nil {
				r[name] += value
			}
		}
		_ = response.Body.Close()
		all = append(all, r)
	}
	return all, nil
}

// reportGrowth prints each period's medians, and fails if the last is over a tenth above the second.
func reportGrowth(all []reading) (err error) {
	fmt.Printf("| Median of each of %d periods |%s\n", periods, strings.Repeat(" |", periods))
	fmt.Printf("|---|%s\n", strings.Repeat("--:|", periods))
	for _, gauge := range []struct {
		name, metric string
		unit         float64
	}{
		{"Resident MiB", "process_resident_memory_bytes", 1 << 20},
		{"Go's heap, MiB", "go_memstats_heap_alloc_bytes", 1 << 20},
		{"Descriptors", "process_open_fds", 1},
		{"Goroutines", "go_goroutines", 1},
	} {
		var medians []float64
		fmt.Printf("| %s |", gauge.name)
		for period := range slices.Chunk(all, readingsAPeriod) {
			var values []float64
			for _, r := range period {
				values = append(values, r[gauge.metric]/gauge.unit)
			}
			slices.Sort(values)
			medians = append(medians, values[len(values)/2])
			fmt.Printf(" %.3g |", values[len(values)/2])
		}
		fmt.Println()
		if before, after := medians[1], medians[periods-1]; after == 0 || after > 1.1*before {
			err = errors.Join(err, fmt.Errorf("%s went from %.3g to %.3g", gauge.name, before, after))
		}
	}
	return err
}
