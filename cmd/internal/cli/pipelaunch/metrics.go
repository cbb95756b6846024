package pipelaunch

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weft/weft/pipeline"
)

// serveMetrics answers Prometheus at an address, if there is one, until stop is called.
func serveMetrics(address string, stats func() pipeline.Stats) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w; give a free port of this machine, such as 127.0.0.1:9090", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(to chan<- prometheus.Metric) { scrape(to).collect(stats()) }),
	)
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{
		Handler:      routes,
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 10 * time.Second,
		IdleTimeout:  5 * time.Minute,
	}
	go func() { _ = server.Serve(listener) }() // it ends only on Close
	slog.Info(fmt.Sprintf("metrics are at http://%v/metrics", listener.Addr()))
	return func() { _ = server.Close() }, nil
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("weft_"+name, help, labels, nil)
}

var (
	frames      = describe("frames_total", "Frames that reached a sink.", "source")
	dropped     = describe("dropped_total", "Buffers discarded to keep up.", "source")
	packetsLost = describe("packets_lost_total", "RTP packets that never came, or came too late.", "source")
	reconnects  = describe("reconnects_total", "Times that the source has connected again.", "source")

	online = describe("source_online",
		"1 while the source's frames are coming, and otherwise 0.", "source")
	copies = describe("copies_total",
		"Passes over a whole frame or tensor that no element was asked for.", "source")
	latency = describe("latency_seconds",
		"From a frame's arrival until a sink is done with it, since the start.", "source", "quantile")

	elementBuffers = describe("element_buffers_total", "Buffers that the element received.", "element")
	elementTime    = describe("element_seconds_total", "Time that the element spent on them.", "element")
	elementEvents  = describe("element_events_total", "The element's own counters.", "element", "counter")
)

// A scrape takes the metrics for one request.
type scrape chan<- prometheus.Metric

func (to scrape) collect(s pipeline.Stats) {
	for name, source := range s.Sources {
		to.flag(online, source.Online, name)
		to.count(frames, source.Frames, name)
		to.count(dropped, source.Dropped, name)
		to.count(copies, source.Copies, name)
		to.count(packetsLost, source.PacketsLost, name)
		to.count(reconnects, source.Reconnects, name)
		to.add(latency, prometheus.GaugeValue, source.Latency.P50/1000, name, "0.5")
		to.add(latency, prometheus.GaugeValue, source.Latency.P99/1000, name, "0.99")
	}
	for name, element := range s.Elements {
		to.count(elementBuffers, element.Buffers, name)
		to.add(elementTime, prometheus.CounterValue, element.Time/1000, name)
		for counter, n := range element.Counters {
			to.count(elementEvents, n, name, counter)
		}
	}
}

func (to scrape) count(metric *prometheus.Desc, n int64, labels ...string) {
	to.add(metric, prometheus.CounterValue, float64(n), labels...)
}

func (to scrape) flag(metric *prometheus.Desc, isSet bool, labels ...string) {
	value := 0.0
	if isSet {
		value = 1
	}
	to.add(metric, prometheus.GaugeValue, value, labels...)
}

func (to scrape) add(metric *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	for i, label := range labels { // a name may be any bytes, and a label may not
		labels[i] = strings.ToValidUTF8(label, "\uFFFD")
	}
	to <- prometheus.MustNewConstMetric(metric, kind, value, labels...)
}
