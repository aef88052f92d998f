# Needs Go and make. Everything else is fetched as Go modules.

PREFIX ?= /usr/local
GO ?= go
export CGO_ENABLED = 0

# It rises with each commit, so that dpkg takes a later build for an upgrade.
COMMIT := $(shell TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=%cd.g%h 2>/dev/null)
VERSION = 0.0.0+$(or $(COMMIT),0)$(if $(shell git status --porcelain 2>/dev/null),.dirty)
BUILD = $(GO) build -trimpath -ldflags '-X main.stamped=$(VERSION) $(1)' -o $(2) ./cmd/roadforce

FUZZTIME ?= 20s
DIST ?= dist
ARCHES ?= amd64 arm64 armhf

# The tools stay out of go.mod.
TOOLS := $(shell $(GO) env GOPATH)/bin
LINT = $(TOOLS)/golangci-lint@v2.15.0
NFPM = $(TOOLS)/nfpm@v2.48.0
$(LINT): MODULE = github.com/golangci/golangci-lint/v2
$(NFPM): MODULE = github.com/goreleaser/nfpm/v2

.PHONY: build demo test test-mosquitto test-race fuzz bench lint cross install package flash trial clean

build:
	$(call BUILD,,bin/roadforce)

demo: build
	bin/roadforce demo

test:
	$(GO) test ./...

# These two mostly draw pictures, so only make test runs them.
RENDERED = CameraStandsIn|TunnelThatNoFix

# The tests that use a broker, against Mosquitto in place of the embedded one.
test-mosquitto:
	ROADFORCE_TEST_BROKER=mosquitto $(GO) test -count=1 -skip '$(RENDERED)' ./daemon ./daemon/fleet ./cmd/...

# The race detector needs a C compiler. The product does not.
test-race:
	CGO_ENABLED=1 $(GO) test -race -skip '$(RENDERED)' ./daemon ./daemon/fleet ./daemon/store ./sensors/live
	CGO_ENABLED=1 $(GO) test -race ./daemon/hardware -run 'Latest|Disarmed|Keeper|Driver'

fuzz:
	for target in $$($(GO) test ./daemon/fleet -list '^Fuzz' | grep ^Fuzz); do $(GO) test ./daemon/fleet -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit; done

bench:
	$(GO) test -timeout 1h -p 1 -run '^$$' -bench . -benchmem ./...

lint: $(LINT)
	$(LINT) run ./...

$(LINT) $(NFPM):
	GOBIN=$@.d $(GO) install $(MODULE)/cmd/$(@F)
	mv $@.d/* $@
	rmdir $@.d

cross:
	GOOS=linux GOARCH=amd64 $(GO) build ./...
	GOOS=linux GOARCH=arm64 $(GO) build ./...
	GOOS=linux GOARCH=arm GOARM=7 $(GO) build ./...

install: build
	install -D -m 755 bin/roadforce $(DESTDIR)$(PREFIX)/bin/roadforce

package: build $(NFPM)
	rm -rf dist/stage $(DIST)/roadforce_*.deb
	mkdir -p dist/stage $(DIST)
	bin/roadforce manual | gzip -9n >dist/stage/roadforce.1.gz
	for shell in bash zsh fish; do bin/roadforce completion $$shell >dist/stage/$$shell || exit; done
	for arch in $(ARCHES); do \
		GOOS=linux GOARCH=$${arch%hf} GOARM=7 $(call BUILD,-s -w,dist/stage/roadforce) && \
		ARCH=$$arch VERSION=$(VERSION) $(NFPM) package -f systemd/nfpm.yaml -p deb -t $(DIST)/roadforce_$(VERSION)_$$arch.deb || exit; \
	done
	rm -r dist/stage

# make flash HOST='rig1 rig2' [CONFIG=rigs], or make flash ROOT=/mounted/card [CONFIG=rigs/rig1]
flash: package
	DIST=$(DIST) systemd/flash $(if $(call given,CONFIG),--config "$$CONFIG") $(if $(call given,ROOT),--root "$$ROOT") $(call given,HOST)

# Some shells export HOST as this computer's own name, so only the command line counts.
given = $(if $(filter command line,$(origin $(1))),$($(1)))

# The package and flash, under a real systemd and sshd. It needs root.
trial:
	systemd/trial

clean:
	rm -rf bin dist roadforce-demo.png
