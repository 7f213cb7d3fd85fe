# Every tools/NAME.c is a stock tool. Like any other source it is compiled into `inlay`. Unless it only counts flow, it
# is also compiled for each target and linked with the probes' runtime, and `inlay` embeds the results.
FLOW_TOOLS := count none
PROBING_TOOLS := $(filter-out $(FLOW_TOOLS),$(sort $(basename $(notdir $(wildcard tools/*.c)))))
PUBLIC_HEADERS := $(sort $(wildcard include/inlay/*.h))
in_program_flags = -std=c11 -D_GNU_SOURCE -Iinclude $(call probe_flags,$(1))
tools_for = $(filter-out $($(1)_LACKED_TOOLS),$(PROBING_TOOLS))

define stock_probe_rules
$(PROBING_TOOLS:%=$(TARGETS_FOLDER)/$(1)/%.probes): $(TARGETS_FOLDER)/$(1)/%.probes: tools/%.c \
    $(TARGETS_FOLDER)/$(1)/probe.o $(PROBE_SCRIPT)
	$($(1)_CC) $(call in_program_flags,$(1)) $($(1)_INTEGER_FLAGS) $(WARNINGS) -MMD -MP -MF $$@.d -MT $$@ $$< \
	    $(TARGETS_FOLDER)/$(1)/probe.o -T $(PROBE_SCRIPT) $(PROBE_LINK_FLAGS) -lgcc -o $$@

$(1)_FILES += $(addsuffix .probes,$(call tools_for,$(1)))
-include $(PROBING_TOOLS:%=$(TARGETS_FOLDER)/$(1)/%.probes.d)
endef
$(foreach name,$(PROBED_TARGETS),$(eval $(call stock_probe_rules,$(name))))

BUILT_FILES := $(foreach name,$(BUILT_TARGETS),$(addprefix $(name)/,$($(name)_FILES)))
COMMA := ,
# A macro that applies its argument to each of these words.
list_macro = '-D$(1)(X)=$(patsubst %,X(%),$(2))'
EMBEDDING_FLAGS := $(call list_macro,FLOW_TOOLS,$(FLOW_TOOLS)) $(call list_macro,PROBING_TOOLS,$(PROBING_TOOLS)) \
	$(call list_macro,PUBLIC_HEADERS,$(basename $(notdir $(PUBLIC_HEADERS)))) \
	$(call list_macro,BUILT_FILES,$(subst .,$(COMMA),$(subst /,$(COMMA),$(BUILT_FILES)))) \
	$(foreach name,TARGETS_FOLDER PROBE_SCRIPT,'-D$(name)="$($(name))"')

# The folders are prerequisites, so that a file that comes or goes is noticed.
$(BUILD)/src/target/built.o: $(addprefix $(TARGETS_FOLDER)/,$(BUILT_FILES)) tools/.
$(BUILD)/src/tool/stock.o: tools/.
$(BUILD)/src/tool/compile.o: $(PUBLIC_HEADERS) $(PROBE_SCRIPT) include/inlay/.
$(foreach name,target/built tool/stock tool/compile,$(BUILD)/src/$(name).o lint/src/$(name).c): \
	private HOST_FLAGS += $(EMBEDDING_FLAGS)
