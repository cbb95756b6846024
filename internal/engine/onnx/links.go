package onnx

import (
	"fmt"
	"path/filepath"
	"strings"
)

// resolve returns the real path of a file that a model names.
//
// A model may come from a stranger, and must not turn a private file into weights. So the name may not leave the
// model's folder. A symbolic link may, since caches store models that way. But an archive can bring links too, so they
// may lead only to where such stores keep their files.
func resolve(folder, name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%.200q is not a name inside the model's folder", name)
	}
	folder, err := realPath(folder)
	if err != nil {
		return "", err
	}
	path, err := realPath(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	if isInside(folder, path) || isInSibling(folder, path) || isInBlobs(folder, path) {
		return path, nil
	}
	const problem = "%s is a link to %s, too far from the model's folder; put the file itself beside the model"
	return "", fmt.Errorf(problem, name, path)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func isInside(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// isInSibling reports whether a path is in a folder beside the given one. Hidden folders such as .ssh do not count,
// nor do those at the top of the file system, such as /etc.
func isInSibling(folder, path string) bool {
	parent := filepath.Dir(folder)
	relative, err := filepath.Rel(parent, filepath.Dir(path))
	if err != nil || isRoot(parent) {
		return false
	}
	return !strings.HasPrefix(relative, ".") // which also rules out the parent itself, and all that is above it
}

// isInBlobs reports whether a path is in a folder "blobs" further up. In Hugging Face's cache,
// snapshots/REVISION/onnx/model.onnx_data is a link to ../../../blobs/HASH.
func isInBlobs(folder, path string) bool {
	for !isRoot(folder) {
		folder = filepath.Dir(folder)
		if isInside(filepath.Join(folder, "blobs"), path) {
			return true
		}
	}
	return false
}

func isRoot(folder string) bool { return filepath.Dir(folder) == folder }
