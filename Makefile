# `make` builds build/inlay. The README lists the other targets.
VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build

CFLAGS ?= -O2 -g -flto=auto
WARNINGS := -Wall -Wextra -Wconversion
HOST_FLAGS := -std=c11 -D_GNU_SOURCE -DINLAY_VERSION='"$(VERSION)"' -DRUNTIME_FOLDER='"$(BUILD)/runtime"' -Isrc -Iinclude -I. -pthread
LIBRARIES := -lZydis -ldw -lelf -lzstd -lz -lxxhash -ljansson -liberty -lm -pthread

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c tools/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all install uninstall clean
.DELETE_ON_ERROR:

all: $(BUILD)/inlay

-include runtime/runtime.mk
include src/report/html/html.mk

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libinlay.a: $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/inlay: $(filter $(BUILD)/src/cli/%,$(OBJECTS)) $(BUILD)/libinlay.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

install: $(BUILD)/inlay
	install -D -m 755 $(BUILD)/inlay "$(DESTDIR)$(PREFIX)/bin/inlay"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/inlay" include/inlay/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/inlay" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/inlay/docs" docs/*.md

uninstall:
	rm -rf "$(DESTDIR)$(PREFIX)/bin/inlay" "$(DESTDIR)$(PREFIX)/include/inlay" "$(DESTDIR)$(PREFIX)/share/doc/inlay"

clean:
	rm -rf $(BUILD)

-include tests/tests.mk bench/bench.mk
-include $(OBJECTS:.o=.d)
