package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

var csvColumns = strings.Fields(`source file frame pts time image_width image_height repeated
	label class score x y width height angle track zones id parent classes text text_score attributes`)

// A csvWriter writes a row for each detection, and for each class of a whole frame. A frame with neither gets one row.
type csvWriter struct{ file *datasetFile }

func newCSVWriter(h *pipeline.Host, location string, hasBOM bool) (*csvWriter, error) {
	start := strings.Join(csvColumns, ",") + "\n"
	if hasBOM {
		start = byteOrderMark + start
	}
	create := createDatasetFile
	if h.Live() {
		create = growDatasetFile
	}
	file, err := create(h, location)
	if err == nil && h.Live() && file.stream == nil {
		start, err = continueCSV(location, start)
	}
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(file, start); err != nil {
		file.close()
		return nil, err
	}
	return &csvWriter{file}, nil
}

// continueCSV returns what to add to a camera's file before more rows: the header, the end of a torn row, or nothing.
func continueCSV(name, header string) (string, error) {
	info, err := os.Stat(name)
	if err != nil || info.Size() == 0 {
		return header, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return "", fileio.CannotWrite(name, err)
	}
	defer file.Close()
	first := make([]byte, len(header))
	if _, err := file.ReadAt(first, 0); err != nil || string(first) != header {
		return "", pipeline.Invalidf("a live source's rows are added to %s, but it has other columns; "+
			"choose another name", name)
	}
	last := make([]byte, 1)
	if _, err := file.ReadAt(last, info.Size()-1); err != nil || last[0] == '\n' {
		return "", fileio.CannotWrite(name, err)
	}
	return "\n", nil
}

func (w *csvWriter) add(f *datasetFrame) error {
	r := &f.Result
	frame := csvRow{
		"source": asText(r.Source), "file": asText(string(f.Name.File)),
		"frame": fmt.Sprint(r.Frame), "pts": strconv.FormatFloat(r.PTS, 'f', -1, 64), "time": r.Time,
		"image_width": strconv.Itoa(r.Width), "image_height": strconv.Itoa(r.Height),
		"repeated": strconv.FormatBool(r.Repeated),
	}
	var text bytes.Buffer
	table := csv.NewWriter(&text)
	for _, row := range rowsOf(r) {
		_ = table.Write(cellsOf(csvColumns, frame, row)) // to memory
	}
	table.Flush()
	_, err := w.file.Write(text.Bytes())
	return err
}

func rowsOf(r *result) (rows []csvRow) {
	for _, d := range r.Detections {
		rows = append(rows, detectionRow(d))
	}
	for _, c := range r.Classes {
		rows = append(rows, csvRow{"label": asText(c.Label), "class": strconv.Itoa(c.Class), "score": decimal(c.Score)})
	}
	own := csvRow{}
	own.addFindings(r.reading, r.Attributes)
	if len(own) > 0 || len(rows) == 0 {
		rows = append(rows, own)
	}
	return rows
}

func detectionRow(d detection) csvRow {
	var classes []string
	for _, c := range d.Classes {
		classes = append(classes, c.Label)
	}
	row := csvRow{
		"label": asText(d.Label), "class": strconv.Itoa(d.Class), "score": decimal(d.Score),
		"x": decimal(d.Box.X), "y": decimal(d.Box.Y), "width": decimal(d.Box.Width), "height": decimal(d.Box.Height),
		"zones": asText(strings.Join(d.Zones, "|")), "classes": asText(strings.Join(classes, "|")),
	}
	if d.Angle != nil {
		row["angle"] = decimal(*d.Angle)
	}
	for column, number := range map[string]int{"track": d.Track, "id": d.ID, "parent": d.Parent.ID} {
		if number != 0 {
			row[column] = strconv.Itoa(number)
		}
	}
	row.addFindings(d.reading, d.Attributes)
	return row
}

func (row csvRow) addFindings(text reading, attributes buffers.Attributes) {
	if text.Content != nil {
		row["text"] = asText(*text.Content)
	}
	if text.TextScore != nil {
		row["text_score"] = decimal(*text.TextScore)
	}
	if len(attributes) > 0 {
		object, _ := json.Marshal(attributes) // they are JSON already
		row["attributes"] = asText(string(object))
	}
}

func (w *csvWriter) finish() error { return w.file.finish() }

func (w *csvWriter) close() { w.file.close() }
