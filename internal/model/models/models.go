// Package models fetches the models that can be asked for by name, and keeps them with their cards in the user's cache.
package models

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/internal/text/spelling"
)

// Default names the detector that is used where none is chosen.
const Default = "objects"

// A Model is a file that its makers publish.
type Model struct {
	Name, Summary, Licence string
	Size                   int64

	sha256 string
	url    string
	npm    packed // a second copy, if there is one
	card   []byte
}

//go:embed cards
var cards embed.FS

func cardOf(name string) []byte {
	text, _ := cards.ReadFile("cards/" + name + ".json") // a test reads each
	return text
}

// These are where the models are published. Each repository is pinned to a commit.
const (
	mediapipe = "https://storage.googleapis.com/mediapipe-assets/"
	github    = "https://raw.githubusercontent.com/"

	fastestdetRepo = github + "dog-qiuqiu/FastestDet/50473cd155cb088aa4a99e64ff6a4b3c24fa07e1/"
	yunetRepo      = github + "ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/"
	sileroRepo     = github + "snakers4/silero-vad/806dcba3f0b5d95282d0889a074954a2f8c6397b/"
	ultrafaceRepo  = github + "Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB/" +
		"dffdddda9794a50607cba8f318507a28c1c27cab/"
)

var named = []Model{{
	Name:    "objects",
	Summary: "people, vehicles and everyday things in 23 classes (Google's SSD MobileNetV2)",
	Licence: "Apache-2.0",
	Size:    9_987_728,
	sha256:  "d0a5255bf8c4f5a0bc4240741a76c41d5e939f7655078f945f50ab53a9375da6",
	url:     mediapipe + "modules/objectron/object_detection_ssd_mobilenetv2_oidv4_fp16.tflite",
	npm:     packed{"@mediapipe/objectron@0.4.1675468480", "package/objectron_solution_packed_assets.data", 184},
	card:    cardOf("objects"),
}, {
	Name:    "fastestdet",
	Summary: "COCO's 80 classes, roughly and at little cost (FastestDet)",
	Licence: "BSD-3-Clause",
	Size:    998_169,
	sha256:  "31cb14c017fce347cb4c846ec62fdf00d76bb3beecdf4be21e7116ac67feb880",
	url:     fastestdetRepo + "example/onnx-runtime/FastestDet.onnx",
	card:    cardOf("fastestdet"),
}, {
	Name:    "ultraface",
	Summary: "faces (Ultra-Light-Fast-Generic-Face-Detector, RFB-320)",
	Licence: "MIT",
	Size:    1_270_727,
	sha256:  "34cd7e60aeff28744c657de7a3dc64e872d506741de66987f3426f2b79f88017",
	url:     ultrafaceRepo + "models/onnx/version-RFB-320.onnx",
	card:    cardOf("ultraface"),
}, {
	Name:    "yunet",
	Summary: "faces, with five keypoints (YuNet-n)",
	Licence: "Apache-2.0",
	Size:    322_906,
	sha256:  "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
	url:     yunetRepo + "onnx/yunet_n_dynamic.onnx",
	card:    cardOf("yunet"),
}, {
	Name:    "silero-vad",
	Summary: "speech in 16 kHz sound (Silero VAD)",
	Licence: "MIT",
	Size:    2_327_524,
	sha256:  "1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3",
	url:     sileroRepo + "src/silero_vad/data/silero_vad.onnx",
	card:    cardOf("silero-vad"),
}}

// List returns the named models.
func List() []Model { return slices.Clone(named) }

// Names returns the name of each.
func Names() (names []string) {
	for _, m := range named {
		names = append(names, m.Name)
	}
	return names
}

// Named returns the model that has a name.
func Named(name string) (Model, bool) {
	i := slices.IndexFunc(named, func(m Model) bool { return m.Name == name })
	if i < 0 {
		return Model{}, false
	}
	return named[i], true
}

// Resolve returns the path of a model. A name from [List] is fetched on first use, unless a file has that name.
// Anything else is a path, and comes back as it is, unless it looks like a slip for a name.
func Resolve(ctx context.Context, nameOrPath string) (path string, err error) {
	m, ok := Named(nameOrPath)
	info, err := os.Stat(nameOrPath)
	if ok && (err != nil || info.IsDir()) {
		return m.Pull(ctx)
	}
	near := spelling.Nearest(nameOrPath, Names())
	looksLikePath := strings.ContainsAny(nameOrPath, `./\`)
	if near != "" && errors.Is(err, fs.ErrNotExist) && !looksLikePath {
		return "", fmt.Errorf("cannot read the model %s: %w; did you mean %q?", nameOrPath, errors.Unwrap(err), near)
	}
	return nameOrPath, nil
}

// Cached returns the path of a named model, if a sound copy is in the cache. It uses no network.
func Cached(name string) (path string, ok bool) {
	m, ok := Named(name)
	if !ok {
		return "", false
	}
	path, err := m.path()
	if err != nil || !m.isAt(path) || m.placeCard(path) != nil {
		return "", false
	}
	return path, true
}
