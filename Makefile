# A front for CMake. Each goal first installs what it lacks.
BUILD ?= build
JOBS ?= $(shell nproc)
ninja = ninja -C "$(BUILD)" -j "$(JOBS)"

.PHONY: all demo test bench lint format clean configure
.NOTPARALLEL:

all: configure
	$(ninja) backend_cuda/all backend_sim/all frontends/all examples/all

demo: all
	"$(BUILD)/bin/twinwarp" build examples/raytrace/kernel.cu -o "$(BUILD)/raytrace.twb"
	"$(BUILD)/bin/twinwarp" inspect "$(BUILD)/raytrace.twb"
	"$(BUILD)/examples/raytrace" "$(BUILD)/raytrace.twb" "$(BUILD)/raytrace.png"

test: configure
	$(ninja)
	ctest --test-dir "$(BUILD)" -j "$(JOBS)" --output-on-failure --no-tests=error

bench: all
	$(ninja) bench/all
	"$(BUILD)/bench/twinwarp_bench"

# clang-tidy reads generated headers.
lint: all
	@scripts/install-packages lint
	scripts/lint "$(BUILD)" "$(JOBS)"

format:
	@scripts/install-packages lint
	scripts/lint --format

clean:
	rm -rf "$(BUILD)"

configure:
	@scripts/install-packages build
	@scripts/configure "$(BUILD)"
