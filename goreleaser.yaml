version: 2
project_name: mcp-doctor

before:
  hooks:
    - mkdir -p generated
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/mcp-doctor completion $shell > generated/mcp-doctor.$shell || exit; done'
    - sh -c 'go run ./cmd/mcp-doctor man > generated/mcp-doctor.1 && gzip -9nf generated/mcp-doctor.1'

builds:
  - main: ./cmd/mcp-doctor
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags:
      - -trimpath
      # Not inlining in packages that are off the proxy's path keeps the binary under its size limit.
      - -gcflags=net/...=-l
      - -gcflags=crypto/tls=-l
      - -gcflags=crypto/x509=-l
      - -gcflags=github.com/...=-l
      - -gcflags=go.yaml.in/...=-l
      - -gcflags=mcp-doctor/doctor/...=-l
      - -gcflags=mcp-doctor/probes=-l
      - -gcflags=mcp-doctor/internal/clients=-l
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        # Stop the release if a binary grows past 20 MB.
        - sh -c 'test "$(wc -c < "$0")" -lt 20000000' "{{ .Path }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*.md
      - src: generated/*
        dst: share
        strip_parent: true

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    description: &description Finds out why an MCP server fails, and repairs it
    maintainer: The mcp-doctor authors
    license: MIT
    section: utils
    contents:
      - { src: generated/mcp-doctor.bash, dst: /usr/share/bash-completion/completions/mcp-doctor }
      - { src: generated/mcp-doctor.fish, dst: /usr/share/fish/vendor_completions.d/mcp-doctor.fish }
      - { src: generated/mcp-doctor.zsh, dst: /usr/share/zsh/vendor-completions/_mcp-doctor, packager: deb }
      - { src: generated/mcp-doctor.zsh, dst: /usr/share/zsh/site-functions/_mcp-doctor, packager: rpm }
      - { src: generated/mcp-doctor.1.gz, dst: /usr/share/man/man1/mcp-doctor.1.gz }
      - { src: LICENSE, dst: /usr/share/doc/mcp-doctor/copyright }

# The formula and the manifest are attached to the release, since there is no tap or bucket to push them to.
brews:
  - skip_upload: true
    directory: Formula
    repository: &repository
      owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "unset" }}'
      name: '{{ envOrDefault "RELEASE_REPOSITORY" "mcp-doctor" }}'
    homepage: &homepage 'https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "unset/mcp-doctor" }}'
    description: *description
    license: MIT
    extra_install: |
      bash_completion.install "share/mcp-doctor.bash" => "mcp-doctor"
      zsh_completion.install "share/mcp-doctor.zsh" => "_mcp-doctor"
      fish_completion.install "share/mcp-doctor.fish"
      man1.install "share/mcp-doctor.1.gz"
    test: system bin/"mcp-doctor", "explain", "stdout-noise"

scoops:
  - skip_upload: true
    repository: *repository
    homepage: *homepage
    description: *description
    license: MIT

# The release workflow names the repository, so that a clone without a remote can still be checked and built.
release:
  github: *repository
