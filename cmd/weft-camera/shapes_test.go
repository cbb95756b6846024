package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// silentCamera is a source from which nothing comes.
func silentCamera(t *testing.T) string { return fmt.Sprint("udp://127.0.0.1:", testenv.FreePort(t)) }

func TestAShapeThatZonesWouldRefuseChangesNothing(t *testing.T) {
	t.Parallel()
	r := launch(t, optionsFor(t, silentCamera(t)))
	id := r.camera().ID
	hall, door := r.draw(id, "zone", "hall", wholePicture), r.draw(id, "line", "door", acrossStreet)
	r.change("PATCH", hall, object{"classes": []string{"car"}})
	_, before := r.call("GET", "filters", nil)
	shapesBefore := fmt.Sprint(r.camera().Zones, r.camera().Lines)

	flat := [][2]float64{{0.1, 0.1}, {0.2, 0.2}, {0.3, 0.3}}
	const bad = http.StatusBadRequest
	all := "cameras/" + id + "/shapes"
	r.refused("PUT", all, shapes{Zones: []shape{{"flat", flat}}}, bad, "lie on one line")
	r.refused("PUT", all, shapes{Zones: []shape{{"hall", wholePicture}, {"hall", wholePicture}}}, bad, "is taken")
	r.refused("POST", all, object{"id": "a", "kind": "mask", "name": "a", "points": flat}, bad, "lie on one line")
	r.refused("POST", all, object{"id": "../a", "kind": "zone", "name": "a", "points": wholePicture}, bad, "id must be")
	r.refused("PATCH", hall, object{"points": flat}, bad, `"hall": its points lie on one line`)
	r.refused("PATCH", hall, object{"name": "door"}, bad, "is taken")
	r.refused("PATCH", hall, object{"max_inside": -1}, bad, "0 or more")
	r.refused("PATCH", hall, object{"classes": []string{"car", "preson"}}, bad, "no class")
	r.refused("PATCH", door, object{"points": [][]float64{{0}, {1, 1}}}, bad, "must be [x, y]")
	r.refused("PATCH", door, object{"directions": object{"left": "in", "right": "in"}}, bad, "both of its directions")
	r.refused("PATCH", "cameras/"+id, object{"classes": []string{"person"}}, bad, "would count nothing")

	if _, after := r.call("GET", "filters", nil); after != before {
		t.Errorf("the shapes were %s, and are %s", before, after)
	}
	if after := fmt.Sprint(r.camera().Zones, r.camera().Lines); after != shapesBefore {
		t.Errorf("the shapes were %s, and are %s", shapesBefore, after)
	}
}

func TestChangesAtOnceUndoNoOther(t *testing.T) {
	t.Parallel()
	r := launch(t, optionsFor(t, silentCamera(t)))
	id := r.camera().ID
	door := r.draw(id, "line", "door", acrossStreet)
	var browsers sync.WaitGroup
	for i := range 4 {
		old := r.draw(id, "zone", fmt.Sprint("old", i), wholePicture)
		for range 2 { // as a double click does
			browsers.Go(func() { r.change("DELETE", old, nil) })
			browsers.Go(func() { r.draw(id, "zone", fmt.Sprint("new", i), wholePicture) })
		}
	}
	browsers.Go(func() { r.change("PATCH", door, object{"name": "gate"}) })
	browsers.Go(func() { r.change("PATCH", door, object{"one_way": "left"}) })
	browsers.Go(func() { r.change("PATCH", "cameras/"+id, object{"name": "Yard"}) })
	browsers.Wait()
	c := r.camera()
	if len(c.Zones) != 4 || c.Counts["new0"] == nil || c.Counts["old0"] != nil || c.Name != "Yard" {
		t.Errorf("it is %+v", c)
	}

	// A program that knows nothing of rules and ids takes none away.
	r.change("PUT", "cameras/"+id+"/shapes", shapes{Lines: []shape{{"gate", [][2]float64{{0, 0}, {1, 1}}}}})
	c = r.camera()
	if gate := c.Lines[0]; len(c.Zones) != 0 || gate.ID != "door" || gate.OneWay != "left" || gate.Points[1][0] != 1 {
		t.Errorf("it is %+v", c)
	}
	r.change("PATCH", door, object{"one_way": nil, "points": [][2]float64{{0, 0.5}, {1, 0.6}}})
	gate := r.camera().Lines[0]
	if gate.OneWay != "" || gate.Directions.Left != "up" || gate.Directions.Right != "down" {
		t.Errorf("the line is %+v", gate)
	}
}

func TestAFlatZoneThatWasSavedBeforeStopsNothing(t *testing.T) {
	t.Parallel()
	o := optionsFor(t)
	saved := fmt.Sprintf(`{"version":1,"items":[{"id":"a","name":"Street","source":%q,"zones":[
		{"name":"flat","points":[[0,0],[0.5,0.5],[1,1]]}, {"name":"all","points":[[0,0],[1,0],[1,1],[0,1]]}]}]}`,
		street(t, "1"))
	must(t, os.WriteFile(filepath.Join(o.data, "settings.json"), []byte(saved), 0o600))
	r := launch(t, o)
	r.await("someone inside", func() bool { return r.camera().Counts["all"]["inside"] > 0 })
	flat := r.camera().Zones[0]
	if flat.Fault == "" {
		t.Errorf("nothing is said of %+v", flat)
	}
	r.change("PATCH", "cameras/a", object{"name": "Road"})
	r.change("PATCH", "cameras/a/shapes/"+flat.ID, object{"points": wholePicture})
	r.await("someone inside the mended zone", func() bool { return r.camera().Counts["flat"]["inside"] > 0 })
}
