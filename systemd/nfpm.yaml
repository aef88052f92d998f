# make package runs this for each architecture, after filling dist/stage.
name: roadforce
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: misc
priority: optional
maintainer: roadforce <roadforce@localhost>
license: Apache-2.0
description: |-
  speed control from a map of road force that a fleet shares
  roadforce learns what the road does to a vehicle, shares that over MQTT, and
  drives with the fleet's map. It does not steer and does not see obstacles.
depends:
  - systemd (>= 251)
suggests:
  - ffmpeg
contents:
  - { src: dist/stage/roadforce, dst: /usr/bin/roadforce, file_info: { mode: 0755 } }
  - { src: systemd/stop-unless-armed, dst: /usr/lib/roadforce/stop-unless-armed, file_info: { mode: 0755 } }
  - { src: systemd/roadforce.service, dst: /usr/lib/systemd/system/roadforce.service }
  - { src: systemd/roadforce.sysusers, dst: /usr/lib/sysusers.d/roadforce.conf }
  - { src: systemd/60-roadforce.rules, dst: /usr/lib/udev/rules.d/60-roadforce.rules }

  - { src: systemd/roadforce.toml, dst: /etc/roadforce/roadforce.toml, type: config|noreplace }
  - { dst: /etc/roadforce/credentials, type: dir, file_info: { mode: 0700 } }
  # A config's paths start at its own folder, which the service cannot write to.
  - { src: /var/lib/roadforce/state, dst: /etc/roadforce/state, type: symlink }
  - { src: /var/lib/roadforce/recordings, dst: /etc/roadforce/recordings, type: symlink }

  - { src: dist/stage/roadforce.1.gz, dst: /usr/share/man/man1/roadforce.1.gz }
  - { src: dist/stage/bash, dst: /usr/share/bash-completion/completions/roadforce }
  - { src: dist/stage/zsh, dst: /usr/share/zsh/vendor-completions/_roadforce }
  - { src: dist/stage/fish, dst: /usr/share/fish/vendor_completions.d/roadforce.fish }
  - { src: LICENSE, dst: /usr/share/doc/roadforce/copyright }
  - { src: "*.md", dst: /usr/share/doc/roadforce/ }
  - { src: docs/*, dst: /usr/share/doc/roadforce/docs/ }
  - { src: config/examples/*, dst: /usr/share/doc/roadforce/examples/ }
  - { src: ../examples, dst: /usr/share/doc/roadforce/config/examples, type: symlink } # where the manual's links lead
umask: 0o022
scripts:
  postinstall: systemd/debian/postinst
  preremove: systemd/debian/prerm
  postremove: systemd/debian/postrm
