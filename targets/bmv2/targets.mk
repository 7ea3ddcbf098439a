# docs/bmv2.md describes these.
.PHONY: bmv2 bmv2-module test-bmv2 bmv2-record

BMV2_MODULE := $(VENV)/lib/weir/weir-bmv2.so
NEW_NETWORK = unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user)

bmv2: bmv2-module $(if $(PCAP),,$(EXAMPLE_PCAP)) $(VENV)/has-examples
	$(NEW_NETWORK) $(BIN)/python -m targets.bmv2.demonstration "$(or $(PCAP),$(EXAMPLE_PCAP))" \
	    -S "$(or $(RULES),$(EXAMPLE_RULES))" -l "$(LOGDIR)" $(FLAGS)

# Meson does not notice a bmv2 that was installed after it looked.
bmv2-module: | venv
	@$(BIN)/python -m control_plane.bmv2.programs
	@$(MAKE) -s all
	@test -f $(BMV2_MODULE) || { $(BIN)/meson setup --reconfigure --clearcache $(RELEASE) && $(MAKE) -s all; }
	@$(BIN)/python -m control_plane.bmv2.programs --module

test-bmv2: bmv2-module dev-venv c-tests
	WEIR_NO_SKIPS=1 $(BIN)/pytest -q tests/bmv2 tests/functional

bmv2-record: bmv2-module dev-venv c-tests
	$(BIN)/python -m tests.bmv2.record
