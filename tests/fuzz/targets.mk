# docs/fuzzing.md describes these.
.PHONY: fuzz fuzz-seeded fuzz-coverage

SECONDS ?= 600
FUZZ := build/fuzz
FUZZ_COVERAGE := build/fuzz-coverage
FUZZERS := tests/fuzz/fuzz_capture tests/fuzz/fuzz_story
FUZZ_SETUP = CC="$(shell command -v ccache) clang" $(BIN)/meson setup -Dtests=enabled \
    -Ddebug=false -Db_lundef=false

# clang 14 does not define the macro, without which the parsers' pool would hide their blocks.
FUZZ_FLAGS := -fsanitize=fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only \
    -fsanitize-coverage-ignorelist=$(CURDIR)/tests/fuzz/unguided.txt -D__SANITIZE_ADDRESS__

$(FUZZ)/build.ninja: | dev-venv
	@tools/install_packages.sh c-tests fuzz
	$(FUZZ_SETUP) $(FUZZ) -Doptimization=1 -Db_sanitize=address,undefined -Dc_args="$(FUZZ_FLAGS)"

$(FUZZ_COVERAGE)/build.ninja: | dev-venv
	@tools/install_packages.sh c-tests fuzz
	LLVM_PROFILE_FILE=/dev/null $(FUZZ_SETUP) $(FUZZ_COVERAGE) -Doptimization=0 -Db_sanitize=leak \
	    -Dc_args="-fsanitize=fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping" -Dc_link_args=-fprofile-instr-generate

fuzz: $(FUZZ)/build.ninja
	@$(BIN)/ninja -C $(FUZZ) $(FUZZERS)
	$(BIN)/python -m tests.fuzz --seconds $(SECONDS) $(TARGETS)

fuzz-seeded: $(FUZZ)/build.ninja
	@rm -rf build/fuzzing-seeded
	@$(BIN)/ninja -C $(FUZZ) $(FUZZERS)
	$(BIN)/python -m tests.fuzz --work build/fuzzing-seeded --runs 2000 $(TARGETS)

fuzz-coverage: $(FUZZ_COVERAGE)/build.ninja
	@$(BIN)/ninja -C $(FUZZ_COVERAGE) $(FUZZERS)
	$(BIN)/python -m tests.fuzz --build $(FUZZ_COVERAGE) --coverage $(TARGETS)
