# The Debian package. Command dist runs nfpm in a directory that holds bin/ and doc/, and sets the variables.
name: harness
version: ${VERSION}
version_schema: none
arch: ${ARCH}
platform: linux
maintainer: The harness maintainers
section: devel
priority: optional
homepage: https://github.com/harness/harness
description: |
  flight recorder and supervisor for coding agents
  Records what coding agents do, guards against damage, passes work
  between them, and replays every view and decision.
recommends: [git, bubblewrap]
contents:
  - src: bin/
    dst: /usr/bin
    file_info: { mode: 0755 }
  - src: doc/
    dst: /usr/share/doc/harness
    file_info: { mode: 0644 }
