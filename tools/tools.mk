# Every tools/NAME.c is a stock tool. Like any other source it is compiled into `inlay`. Unless it only counts flow, it
# is also compiled for the program and linked with the probes' runtime, and `inlay` embeds the result.
FLOW_TOOLS := count none
PROBING_TOOLS := $(filter-out $(FLOW_TOOLS),$(sort $(basename $(notdir $(wildcard tools/*.c)))))
PUBLIC_HEADERS := $(sort $(wildcard include/inlay/*.h))
PROBES_FOLDER := $(BUILD)/probes
PROBE_OBJECT := $(BUILD)/runtime/x86_64-probe.o
PROBE_SCRIPT := runtime/probe/probe.ld
IN_PROGRAM_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude $(PROBE_FLAGS) -DINLAY_IN_PROGRAM

# A macro that applies its argument to each of these words.
list_macro = '-D$(1)(X)=$(patsubst %,X(%),$(2))'
EMBEDDING_FLAGS := $(call list_macro,FLOW_TOOLS,$(FLOW_TOOLS)) $(call list_macro,PROBING_TOOLS,$(PROBING_TOOLS)) \
	$(call list_macro,PUBLIC_HEADERS,$(basename $(notdir $(PUBLIC_HEADERS)))) \
	$(foreach name,PROBES_FOLDER PROBE_OBJECT PROBE_SCRIPT,'-D$(name)="$($(name))"') \
	'-DPROGRAM_FLAGS="$(PROBE_FLAGS) -DINLAY_IN_PROGRAM $(PROBE_LINK_FLAGS)"'

$(PROBES_FOLDER)/%.elf: tools/%.c $(PROBE_OBJECT) $(PROBE_SCRIPT)
	@mkdir -p $(@D)
	$(RUNTIME_CC) $(IN_PROGRAM_FLAGS) -mgeneral-regs-only $(WARNINGS) -MMD -MP -MF $(@:.elf=.d) -MT $@ $< \
		$(PROBE_OBJECT) -T $(PROBE_SCRIPT) $(PROBE_LINK_FLAGS) -o $@

# The folders are prerequisites, so that a file that comes or goes is noticed.
$(BUILD)/src/tool/stock.o: $(PROBING_TOOLS:%=$(PROBES_FOLDER)/%.elf) tools/.
$(BUILD)/src/tool/compile.o: $(PUBLIC_HEADERS) $(PROBE_OBJECT) $(PROBE_SCRIPT) include/inlay/. runtime/runtime.mk
$(foreach name,stock compile,$(BUILD)/src/tool/$(name).o lint/src/tool/$(name).c): private HOST_FLAGS += $(EMBEDDING_FLAGS)

-include $(PROBING_TOOLS:%=$(PROBES_FOLDER)/%.d)
