# On Debian and Ubuntu, each target first installs the packages that it lacks.

PREFIX ?= /usr/local
CACHE := $(or $(WEFT_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weft)

BUILD_PACKAGES := ca-certificates gcc libc6-dev pkg-config libavcodec-dev libavformat-dev libavutil-dev libswscale-dev \
	libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
TEST_PACKAGES := chromium ffmpeg mosquitto pocl-opencl-icd libonnx-testdata python3-jinja2 gstreamer1.0-tools \
	gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly gstreamer1.0-libav gstreamer1.0-rtsp weston \
	pulseaudio pulseaudio-utils libva-dev

# Ubuntu has no such package, so there the tests in Firefox are skipped.
ifneq ($(shell grep -sx ID=debian /etc/os-release),)
TEST_PACKAGES += firefox-esr
endif

# OpenCV is optional, and slow to compile: these tags leave out the parts of gocv that are not used.
OPENCV_PACKAGES := g++ libopencv-dev
OPENCV_TAGS := opencv,gocv_specific_modules,gocv_calib3d,gocv_videoio
ifeq ($(OPENCV),1)
BUILD_PACKAGES += $(OPENCV_PACKAGES)
BUILD_FLAGS := -tags $(OPENCV_TAGS)
endif

# Where they can, the tests also run the arm64 kernels, under an emulator. An arm64 machine runs them itself.
ifeq ($(shell uname -sm),Linux x86_64)
TEST_PACKAGES += qemu-user
TEST_ARM64 := GOARCH=arm64 CGO_ENABLED=0 go test -vet=off -exec qemu-aarch64 ./internal/engine/cpu/...
endif

# Whatever GOFLAGS says, --version names the commit where git can tell it.
IN_GIT = $(shell git rev-parse HEAD >/dev/null 2>&1 && echo true || echo false)

.PHONY: build demo camera fleet-demo test test-tools lint bench install dist check-install api model
.NOTPARALLEL: # apt takes one caller at a time

# Puts the commands, and the camera app, in bin/. OPENCV=1 adds elements/opencv.
build:
	@scripts/need $(BUILD_PACKAGES)
	go build -buildvcs=$(IN_GIT) $(BUILD_FLAGS) -o bin/ ./cmd/...
	@ln -sf weft-camera bin/camera

# Sends ten seconds of a street as RTP over loopback, shows what a detector finds, and draws it in bin/demo.mp4.
demo: build
	@scripts/need ffmpeg jq gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-ugly
	@scripts/fetch-clip "$(CACHE)/clips/vtest.avi"
	@scripts/demo "$(CACHE)/clips/vtest.avi"

# Starts the camera app, on the webcam or else the demo clip. ARGS takes its flags and sources.
camera: build $(if $(wildcard /dev/video[0-9]),,$(CACHE)/clips/vtest.mp4)
	@scripts/need gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-ugly
	@bin/camera $(ARGS)

# Starts Temporal's development server and two workers on loopback, kills a worker, and shows its cameras move.
fleet-demo: build
	@scripts/need jq
	@scripts/need-conda "$(CACHE)" temporal:temporalio-cli
	@PATH="$$PATH:$(CACHE)/tools/bin" scripts/fleet-demo

# Browsers and clips need H.264.
$(CACHE)/clips/vtest.mp4:
	@scripts/need ffmpeg
	@scripts/fetch-clip "$(@:.mp4=.avi)"
	ffmpeg -v error -nostdin -y -i "$(@:.mp4=.avi)" -c:v libx264 -preset veryfast -bf 0 -g 20 -f mp4 "$@.partial"
	@mv "$@.partial" "$@"

# Every package runs under the race detector. A few have tests that cannot, and run without it too. Vetting is left to lint.
test: test-tools model
	go test -vet=off ./cmd/weft-camera ./elements/libav ./elements/vision
	go test -vet=off -tags purego ./internal/engine/cpu/...
	go test -vet=off -tags $(OPENCV_TAGS) ./elements/opencv ./examples/opencv
	$(TEST_ARM64)
	go test -vet=off -race -timeout 20m ./...

test-tools:
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES) $(OPENCV_PACKAGES)
	@scripts/need-conda "$(CACHE)" mediamtx
	@scripts/need-conda "$(CACHE)" nginx # Debian's would start a site on port 80
	@scripts/need-conda "$(CACHE)" temporal:temporalio-cli
	@scripts/need-conda "$(CACHE)" 'onnxruntime-cpp=1.24.2=*cpu*' ONNXRUNTIME_LIB
	@[ "$$(uname)" != Linux ] || scripts/need-conda "$(CACHE)" cuda-nvrtc=13.0
	@scripts/fetch-clip "$(CACHE)/clips/vtest.avi"

lint:
	@scripts/need $(BUILD_PACKAGES) $(OPENCV_PACKAGES) shellcheck npm flake8 mypy
	@scripts/lint "$(CACHE)/tools" $(OPENCV_TAGS)

# Races Weft against other tools, on the models and clips in ../shared.
bench: build
	@scripts/need ffmpeg jq time gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad gstreamer1.0-libav
	@bench/run

# Under sudo, Go is seldom on the path; then this installs what "make build" left.
install: $(if $(shell command -v go),build)
	scripts/install bin "$(DESTDIR)$(PREFIX)"

# Puts a tarball and a .deb in dist/, in place of any that are there.
dist:
	@scripts/need $(BUILD_PACKAGES) dpkg-dev
	@rm -f dist/weft-*.tar.gz dist/weft_*.deb
	@scripts/dist -trimpath $(BUILD_FLAGS)

# Runs the main job from each of those, by "go install", and in a module of its own.
check-install: dist
	@scripts/need ffmpeg
	@scripts/fetch-clip "$(CACHE)/clips/vtest.avi"
	@scripts/check-install dist/*.tar.gz dist/*.deb "$(CACHE)/clips/vtest.avi"

# Records additions in the listings in api/. BREAK=1 also records what was removed or changed.
api:
	@scripts/need $(BUILD_PACKAGES) $(OPENCV_PACKAGES)
	@scripts/api $(if $(BREAK),overwrite,write) $(OPENCV_TAGS)

model: build
	@bin/pipe-model pull objects >/dev/null
