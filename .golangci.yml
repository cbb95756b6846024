version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    lll: {line-length: 120, tab-width: 4}
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard: {rules: "${config-path}/scripts/rules/rules.go", failOn: all}
    misspell:
      mode: restricted
    # Imports point down the list in docs/architecture.md, never up. Tests may reach anywhere.
    depguard:
      rules:
        allocator:
          files: ["**/allocator/**", "!$test"]
          allow: [$gostd, golang.org/x/sys]
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - &infer {pkg: github.com/weft/weft/infer, desc: imports point down}
            - &buffers {pkg: github.com/weft/weft/buffers, desc: imports point down}
            - &pipeline {pkg: github.com/weft/weft/pipeline, desc: imports point down}
            - &elements {pkg: github.com/weft/weft/elements, desc: imports point down}
        tensor:
          files: ["**/infer/tensor/**", "!$test"]
          deny: [*infer, *buffers, *pipeline, *elements]
        nn:
          files: ["**/infer/nn/**", "!$test"]
          deny: [{pkg: github.com/weft/weft/infer$, desc: imports point down}]
        infer:
          files: ["**/infer/**", "!$test"]
          deny: [*buffers, *pipeline, *elements]
        buffers:
          files: ["**/buffers/**", "!$test"]
          deny: [*pipeline, *elements]
        pipeline:
          files: ["**/pipeline/**", "!$test"]
          deny: [*elements, {pkg: github.com/weft/weft/pipeline/pipelinetest, desc: imports point down}]
        # So nothing can pass between the runtime and Weft's own elements but through the API that users' elements have.
        internal:
          files: ["**/internal/**", "!**/cmd/**", "!**/elements/**", "!$test"]
          deny: [*pipeline, *elements]
        onvif:
          files: ["**/onvif/**", "!$test"]
          allow: [$gostd, golang.org/x/net, github.com/icholy/digest, github.com/weft/weft/internal/line/secret]
        families:
          files: ["**/elements/**", "!**/elements/all/**", "!$test"]
          deny:
            - {pkg: github.com/weft/weft/elements/all, desc: imports point down}
            - {pkg: github.com/weft/weft/elements/audio$, desc: &apart families never import each other}
            - {pkg: github.com/weft/weft/elements/core$, desc: *apart}
            - {pkg: github.com/weft/weft/elements/gst$, desc: *apart}
            - {pkg: github.com/weft/weft/elements/libav$, desc: *apart}
            - {pkg: github.com/weft/weft/elements/opencv$, desc: *apart}
            - {pkg: github.com/weft/weft/elements/output$, desc: *apart}
            - {pkg: github.com/weft/weft/elements/rtp$, desc: *apart}
            - {pkg: github.com/weft/weft/elements/vision$, desc: *apart}
        temporal:
          files: [$all, "!**/cmd/internal/fleet/**", "!**/pipefleet/**", "!**/cmd/pipe-fleet/**", "!$test"]
          deny:
            - {pkg: go.temporal.io, desc: only pipe-fleet links Temporal}
            - {pkg: github.com/weft/weft/cmd/internal/fleet, desc: only pipe-fleet links Temporal}
            - {pkg: github.com/weft/weft/cmd/internal/cli/pipefleet, desc: only pipe-fleet links Temporal}
        examples:
          files: ["**/examples/**", "**/cmd/weft-camera/**", "!$test"]
          deny:
            - {pkg: github.com/weft/weft/internal, desc: &public the examples and the camera app use the public API only}
            - {pkg: github.com/weft/weft/cmd/internal, desc: *public}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct tag cannot be split.
      - {linters: [lll], source: '`.*doc:".*"`$'}
      # These fault the pointer checks that cgo generates.
      - {path: elements/(libav|gst)/|infer/ort/, linters: [gocritic], text: dupSubExpr|underef}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/weft/weft]
