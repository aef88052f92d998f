# Needs Go and make. Everything else is fetched as Go modules.

PREFIX ?= /usr/local
GO ?= go
export CGO_ENABLED = 0

LINT_VERSION = v2.15.0
LINT = $(shell $(GO) env GOPATH)/bin/golangci-lint-$(LINT_VERSION)

.PHONY: build demo test test-mosquitto test-race bench lint cross install clean

build:
	$(GO) build -trimpath -o bin/roadforce ./cmd/roadforce

demo: build
	bin/roadforce demo

test:
	$(GO) test ./...

# The tests that use a broker, against Mosquitto in place of the embedded one.
test-mosquitto:
	ROADFORCE_TEST_BROKER=mosquitto $(GO) test -count=1 ./daemon ./daemon/fleet ./cmd/...

# The race detector needs a C compiler. The product does not.
test-race:
	CGO_ENABLED=1 $(GO) test -race ./daemon ./daemon/fleet ./daemon/store ./sensors/live
	CGO_ENABLED=1 $(GO) test -race ./daemon/hardware -run 'Latest|Disarmed|Keeper|Driver'

bench:
	$(GO) test -p 1 -run '^$$' -bench . -benchmem ./...

lint: $(LINT)
	$(LINT) run ./...

$(LINT):
	GOBIN=$@.d $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv $@.d/golangci-lint $@
	rmdir $@.d

cross:
	GOOS=linux GOARCH=amd64 $(GO) build ./...
	GOOS=linux GOARCH=arm64 $(GO) build ./...
	GOOS=linux GOARCH=arm GOARM=7 $(GO) build ./...

install: build
	install -D -m 755 bin/roadforce $(DESTDIR)$(PREFIX)/bin/roadforce

clean:
	rm -rf bin roadforce-demo.png
