package pipelaunch

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weft/weft/pipeline"
)

func TestAGaugeSaysWhetherEachSourceIsOnline(t *testing.T) {
	stats := pipeline.Stats{Sources: map[string]pipeline.Totals{"door": {Online: true}, "yard": {}}}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(to chan<- prometheus.Metric) { scrape(to).collect(stats) }))
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, family := range families {
		if family.GetName() != "weft_source_online" {
			continue
		}
		for _, metric := range family.GetMetric() {
			got[metric.GetLabel()[0].GetValue()] = metric.GetGauge().GetValue()
		}
	}
	if len(got) != 2 || got["door"] != 1 || got["yard"] != 0 {
		t.Errorf("got %v", got)
	}
}
