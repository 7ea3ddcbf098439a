# docs/agilio-deploy.md describes these, and docs/agilio-estimates.md the last.
.PHONY: firmware deploy undeploy test-card plan

is_on = $(filter-out 0 no false,$($1))
flag_if_set = $(if $($2),$1='$(subst ','\'',$($2))')

FIRMWARE_FLAGS = $(call flag_if_set,--features,FEATURES) $(call flag_if_set,--flows,FLOWS) \
    $(call flag_if_set,--store-mib,STORE_MIB) $(call flag_if_set,--bank-mib,BANK_MIB)
CARD_FLAGS = $(FIRMWARE_FLAGS) $(call flag_if_set,--card,CARD) \
    $(call flag_if_set,--config,CONFIG) $(call flag_if_set,--firmware,FIRMWARE) \
    $(call flag_if_set,--sdk-dir,SDKDIR) $(call flag_if_set,--sdk-prefix,SDK_PREFIX) \
    $(call flag_if_set,--host-vfs,HOST_VFS) $(call flag_if_set,--bind,BIND) \
    $(call flag_if_set,--priority,PRIORITY) $(call flag_if_set,--log-dir,LOGDIR) \
    $(if $(call is_on,MAC_COMMAND),--mac-command) $(if $(call is_on,HONEYPOTS),--honeypots) \
    $(if $(call is_on,DRY_RUN),--dry-run)

firmware deploy: $(if $(call is_on,DRY_RUN),venv,all)
undeploy: venv
firmware deploy undeploy:
	@$(BIN)/python -m targets.nfp.deploy $@ $(CARD_FLAGS)

test-card: all $(VENV)/has-examples
	@$(BIN)/python -m targets.nfp.trial $(CARD_FLAGS) $(call flag_if_set,--cabled,CABLED)

MIXED_PCAP := build/mixed.pcap

plan: all $(if $(PCAP),,$(MIXED_PCAP))
	$(BIN)/weir plan -S "$(or $(RULES),../shared/data/rules/et-open)" \
	    -r "$(or $(PCAP),$(MIXED_PCAP))" -k none --card "$(or $(CARD),all)" $(strip $(FIRMWARE_FLAGS))

$(MIXED_PCAP): | venv
	@test -d ../shared/data || { echo "make: ../shared is absent; give RULES= and PCAP=" >&2; false; }
	$(BIN)/python ../shared/tools/mix_captures.py ../shared/data/captures $@
