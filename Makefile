# Each target installs what it needs. docs/development.md describes them.

PYTHON ?= python3
FLAGS ?= --ips
LOGDIR ?= logs

VENV := .venv
BIN := $(VENV)/bin
RELEASE := build/release
SANITIZE := build/sanitize
P4RUNTIME_SHELL := build/p4runtime-shell
EXAMPLE_RULES := examples/example.rules
EXAMPLE_PCAP := build/example.pcap
C_FOLDERS := bench host_fullmatch microc p4src targets tests

# Only from the command line, because p4c's users often have a P4 in their environment.
export WEIR_P4 := $(if $(filter command line,$(origin P4)),$(abspath $(P4)))

# Without cached bytecode each start of `weir` takes twice as long. Container images often set this.
unexport PYTHONDONTWRITEBYTECODE

# Meson looks for Ninja on the path.
export PATH := $(CURDIR)/$(BIN):$(PATH)

HALT_ON_ERROR := ASAN_OPTIONS=halt_on_error=1:abort_on_error=1 \
                 UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1
SANITIZED_TESTS := tests/cli tests/keywords tests/protocols tests/slow_path tests/streams

# The live tests mostly wait, hence a process more than there are cores. A file's tests share fixtures.
PYTEST = $(BIN)/pytest -q -n $$(($$(nproc) + 1)) --dist loadfile

.PHONY: all run test lint check-vectorscan parity bench p4 clean venv dev-venv c-tests sanitized
.PHONY: check-install bench-live p4runtime-shell
.NOTPARALLEL:
.DELETE_ON_ERROR:

all: $(RELEASE)/build.ninja
	@$(BIN)/ninja -C $(RELEASE)
	@$(BIN)/meson install -C $(RELEASE) --no-rebuild --only-changed --quiet
	@$(BIN)/python -m compileall -q control_plane dfa_compiler p4src targets

run: all $(if $(PCAP),,$(EXAMPLE_PCAP))
	$(BIN)/weir run -S "$(or $(RULES),$(EXAMPLE_RULES))" -r "$(or $(PCAP),$(EXAMPLE_PCAP))" -l "$(LOGDIR)" $(FLAGS)

test: dev-venv c-tests sanitized p4runtime-shell
	@tools/install_packages.sh test
	$(BIN)/python tools/microc_budget.py $(RELEASE)
	$(BIN)/meson test -C $(RELEASE) --print-errorlogs
	$(HALT_ON_ERROR) $(BIN)/meson test -C $(SANITIZE) --print-errorlogs --timeout-multiplier 4
	$(HALT_ON_ERROR) WEIR_DPDK="$(CURDIR)/$(SANITIZE)/targets/dpdk/weir-dpdk" \
	    $(PYTEST) $(SANITIZED_TESTS)
	$(PYTEST) $(addprefix --ignore=,$(SANITIZED_TESTS))

# clang-tidy needs the generated headers, and so a build.
lint: dev-venv c-tests
	@tools/install_packages.sh lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	find $(C_FOLDERS) -name '*.[ch]' -exec clang-format --dry-run --Werror {} +
	@mkdir -p build/lint
	$(BIN)/python tools/one_command_each.py <$(RELEASE)/compile_commands.json >build/lint/compile_commands.json
	find $(C_FOLDERS) -name '*.c' | xargs -P $$(nproc) -n 4 clang-tidy --quiet -p build/lint

check-vectorscan: all $(EXAMPLE_PCAP)
	tools/check_vectorscan.sh build/vectorscan -S $(EXAMPLE_RULES) -r $(EXAMPLE_PCAP) --ips

check-install: $(EXAMPLE_PCAP)
	tools/check_install.sh $(EXAMPLE_PCAP)

parity: dev-venv all
	@tools/install_packages.sh suricata
	$(BIN)/python -m tests.parity

bench: c-tests $(VENV)/has-bench
	@tools/install_packages.sh suricata
	$(BIN)/python -m bench $(if $(RULES),--rules "$(RULES)") $(if $(PCAP),--capture "$(PCAP)") \
	    $(if $(PARTS),--parts $(PARTS)) $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(PLOT),--plot "$(PLOT)")

bench-live: all
	@tools/install_packages.sh bench suricata
	$(BIN)/python -m bench.p4runtime_writes
	$(BIN)/python -m bench.live $(if $(RULES),--rules "$(RULES)")

p4: venv
	$(BIN)/python -m p4src.compile

clean:
	rm -rf build $(BIN)/weir-dpdk .mypy_cache .pytest_cache .ruff_cache

venv:
	@tools/install_packages.sh run
	@test -x $(BIN)/pip || { echo "make: creating $(VENV)" >&2 && $(PYTHON) -m venv $(VENV); }
	@$(MAKE) -s $(VENV)/has-build

dev-venv: venv $(VENV)/has-dev

$(VENV)/has-%: pyproject.toml
	@echo "make: installing Weir and its '$*' Python packages into $(VENV)" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

# It needs protobuf 3.20, and so cannot share our environment.
p4runtime-shell: $(P4RUNTIME_SHELL)/installed

$(P4RUNTIME_SHELL)/installed: | venv
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check p4runtime-shell==0.0.6
	@touch $@

$(RELEASE)/build.ninja: | venv
	$(BIN)/meson setup $(RELEASE) --prefix "$(CURDIR)/$(VENV)" -Dtests=disabled

c-tests: $(RELEASE)/build.ninja
	@tools/install_packages.sh c-tests
	@$(BIN)/meson configure $(RELEASE) -Dtests=enabled
	@$(MAKE) -s all

$(SANITIZE)/build.ninja: | c-tests
	$(BIN)/meson setup $(SANITIZE) -Dtests=enabled -Doptimization=1 -Db_sanitize=address,undefined

sanitized: $(SANITIZE)/build.ninja
	@$(BIN)/ninja -C $(SANITIZE)

$(EXAMPLE_PCAP): examples/make_capture.py | venv $(VENV)/has-examples
	@mkdir -p $(@D)
	$(BIN)/python examples/make_capture.py $@

include $(wildcard targets/*/targets.mk) tests/fuzz/targets.mk
