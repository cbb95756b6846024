package pipemodel

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/npy"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/limit"
)

var tensorFile = regexp.MustCompile(`^(input|output)_(\d{1,9})\.(npy|pb)$`)

// readTensors reads the file of each port, where role is "input" or "output".
func readTensors(folder, role string, ports []graph.Port) ([]array.Array, error) {
	names, err := tensorFiles(folder, role, len(ports))
	if err != nil {
		return nil, err
	}
	tensors := make([]array.Array, len(ports))
	for i, port := range ports {
		if names[i] == "" {
			names[i] = fileNamedAfter(port, ports, folder)
		}
		if names[i] == "" {
			const missing = "%s has no %s_%d.npy or .pb for the model's %[2]s %[4]q, and no %s"
			return nil, fmt.Errorf(missing, folder, role, i, port.Name, fileNameOf(port))
		}
		path := filepath.Join(folder, names[i])
		tensors[i], err = readTensor(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return tensors, nil
}

// tensorFiles returns the name of the file for each number up to count, or "" where there is none.
func tensorFiles(folder, role string, count int) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	names := make([]string, count)
	for _, entry := range entries {
		name := entry.Name()
		match := tensorFile.FindStringSubmatch(name)
		if match == nil || match[1] != role {
			continue
		}
		i, _ := strconv.Atoi(match[2]) // the pattern allows only digits
		if i >= count {
			return nil, fmt.Errorf("%s holds %s, but the model has no %s %d; they count from 0", folder, name, role, i)
		}
		if names[i] != "" {
			return nil, fmt.Errorf("%s holds both %s and %s; remove one", folder, names[i], name)
		}
		names[i] = name
	}
	return names, nil
}

// fileNameOf returns the name of a port as that of a file: "head/boxes:1" gives head_boxes_1.npy.
// TensorFlow's "head/boxes:0" is the same as "head/boxes".
func fileNameOf(port graph.Port) string {
	return strings.NewReplacer("/", "_", `\`, "_", ":", "_").Replace(strings.TrimSuffix(port.Name, ":0")) + ".npy"
}

// fileNamedAfter returns the file that has a port's name, or "" if there is none or it could be meant for another.
func fileNamedAfter(port graph.Port, all []graph.Port, folder string) string {
	name := fileNameOf(port)
	isNamesake := func(other graph.Port) bool { return other.Name != port.Name && fileNameOf(other) == name }
	if tensorFile.MatchString(name) || slices.ContainsFunc(all, isNamesake) {
		return ""
	}
	if !fileio.IsRegular(filepath.Join(folder, name)) {
		return ""
	}
	return name
}

func readTensor(path string) (array.Array, error) {
	if info, err := os.Stat(path); err == nil {
		if err := limit.Tensor.Check(info.Size()); err != nil {
			return array.Array{}, err
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return array.Array{}, err
	}
	if filepath.Ext(path) == ".pb" {
		return onnx.ReadTensor(data)
	}
	return npy.Read(data)
}

func writeOutput(folder string, number int, a array.Array) (path string, err error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("output_%d.npy", number)))
	if err != nil {
		return "", err
	}
	writeErr := npy.Write(file, a)
	closeErr := file.Close()
	return file.Name(), cmp.Or(writeErr, closeErr)
}
