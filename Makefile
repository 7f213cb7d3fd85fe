# `make` builds build/inlay. The README lists the other targets.
VERSION := 0.3.0
PREFIX ?= /usr/local
BUILD ?= build

CFLAGS ?= -O2 -g -flto=auto
WARNINGS := -Wall -Wextra -Wconversion
HOST_FLAGS := -std=c11 -D_GNU_SOURCE -DINLAY_VERSION='"$(VERSION)"' -Isrc -Iinclude -I. -pthread
LIBRARIES := -lZydis -ldw -lelf -lzstd -lz -lxxhash -ljansson -liberty -lm -pthread

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c tools/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(BUILD)/inlay

include runtime/runtime.mk tools/tools.mk src/report/html/html.mk src/model/model.mk src/source/source.mk

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libinlay.a: $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

# A user's tool is a shared object that calls the functions of the public headers.
$(BUILD)/inlay: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) '-Wl,--export-dynamic-symbol=inlay_*' $^ $(LIBRARIES) -o $@

clean:
	rm -rf $(BUILD)

-include tests/tests.mk bench/bench.mk packaging/packaging.mk
-include $(OBJECTS:.o=.d)
