# A kernel module and a program that uses it, both traced. docs/cc-ports.md says how to run them.
KERNEL ?= /lib/modules/$(shell uname -r)/build
INLAY ?= inlay
TOOL ?= trace
WRAPPED = $(INLAY) cc -t $(TOOL) -- gcc

all: checksum.ko feed

runtime/inlay.ko:
	$(INLAY) cc --emit-source runtime --port kernel
	$(MAKE) -C $(KERNEL) M=$(CURDIR)/runtime modules

checksum.ko: checksum.c runtime/inlay.ko
	$(MAKE) -C $(KERNEL) M=$(CURDIR) CC='$(WRAPPED)' KBUILD_EXTRA_SYMBOLS=$(CURDIR)/runtime/Module.symvers modules

feed: feed.c
	$(WRAPPED) -O2 -static $< -o $@

.PHONY: all
