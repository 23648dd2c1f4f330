# A front for CMake. Each goal first installs what it lacks.
BUILD ?= build
JOBS ?= $(shell nproc)
SANITIZER ?= address
READERS ?= ptx fatbin bundle capture npy symbols debug
FUZZ_SECONDS ?= 600
sanitized = $(BUILD)-$(SANITIZER)
ninja = ninja -C "$(BUILD)" -j "$(JOBS)"

.PHONY: all demo test-programs test test-clients test-contraction bench package test-packages sanitize fuzz lint format clean configure configure-sanitized python-env
.NOTPARALLEL:

all: configure
	$(ninja) backend_cuda/all backend_sim/all frontends/all examples/all

demo: all
	"$(BUILD)/bin/twinwarp" build examples/raytrace/kernel.cu -o "$(BUILD)/raytrace.twb"
	"$(BUILD)/bin/twinwarp" inspect "$(BUILD)/raytrace.twb"
	"$(BUILD)/examples/raytrace" "$(BUILD)/raytrace.twb" "$(BUILD)/raytrace.png"

test-programs: python-env
	$(ninja)

# One job more than there are cores, since some tests wait.
test: test-programs
	@scripts/install-packages test
	@scripts/make-venv .deps/frameworks tests/clients/requirements/frameworks.txt >/dev/null
	ctest --test-dir "$(BUILD)" -j "$$(($(JOBS) + 1))" --output-on-failure --no-tests=error

# The clients' own suites. `make test-clients SUITES=cupy` runs one.
test-clients: all
	scripts/test-clients "$(BUILD)" $(SUITES)

# Ten times the generated kernels that `make test` holds against ptxas's machine code.
test-contraction: python-env
	$(ninja) contraction_survey

bench: all
	$(ninja) bench/all
	"$(BUILD)/bench/twinwarp_bench"
	"$(BUILD)/bin/twinwarp" run --backend sim -- "$(BUILD)/bench/twinwarp_library_bench"

package:
	@scripts/install-packages package
	scripts/package "$(BUILD)" "$(JOBS)"

# Installs each package as a user would, and runs the README's examples with it.
test-packages: package
	scripts/test-packages "$(BUILD)/packages" "$(JOBS)"

# `make sanitize` is AddressSanitizer with UBSan, and `make sanitize SANITIZER=thread` the other.
sanitize: configure-sanitized
	@[ "$(SANITIZER)" = thread ] || scripts/python-env "$(sanitized)"
	scripts/sanitize "$(sanitized)" "$(JOBS)"

# `make fuzz READERS=ptx FUZZ_SECONDS=60`
fuzz: configure-sanitized
	ninja -C "$(sanitized)" -j "$(JOBS)" fuzzer twinwarp_cli
	scripts/fuzz "$(sanitized)" "$(FUZZ_SECONDS)" $(READERS)

# clang-tidy reads generated headers.
lint: python-env all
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

configure-sanitized:
	@scripts/install-packages build
	@scripts/install-packages sanitize
	@CC=clang-22 CXX=clang++-22 scripts/configure "$(sanitized)" "-DTWINWARP_SANITIZE=$(SANITIZER)"

python-env: configure
	@scripts/python-env "$(BUILD)"
