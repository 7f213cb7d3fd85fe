# What `inlay scale` embeds, and the check of its fitter.
$(BUILD)/src/report/growth/page.o: src/report/growth/page.css

.PHONY: textbook

textbook: all
	@INLAY="$(or $(INLAY),$(BUILD)/inlay)" tests/textbook/check $(ARGS)
