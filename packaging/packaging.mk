# `make install`, `make uninstall` and `make deb`, which docs/install.md describes; and `make aarch64-host`.
PREFIX ?= /usr/local
DEB_FOLDER ?= $(BUILD)
DEB_MAINTAINER ?= The Inlay authors <root@localhost>

INSTALL_ROOT = $(DESTDIR)$(PREFIX)
DOCUMENTS = README.md CHANGELOG.md LICENSE $(shell find docs examples -type f)

.PHONY: install uninstall deb aarch64-host

# Nothing is written into the build, so `sudo make install` leaves none of root's files there.
install: $(BUILD)/inlay
	install -D -m 755 $(BUILD)/inlay "$(INSTALL_ROOT)/bin/inlay"
	install -D -m 644 -t "$(INSTALL_ROOT)/include/inlay" include/inlay/*.h
	install -D -m 644 packaging/completion.bash "$(INSTALL_ROOT)/share/bash-completion/completions/inlay"
	install -D -m 644 packaging/inlay.pc "$(INSTALL_ROOT)/share/pkgconfig/inlay.pc"
	sed -i 's/@VERSION@/$(VERSION)/' "$(INSTALL_ROOT)/share/pkgconfig/inlay.pc"
	packaging/make-man-pages $(BUILD)/inlay "$(INSTALL_ROOT)/share/man/man1"
	@for file in $(DOCUMENTS); do \
	    install -D -m "$$(test -x $$file && echo 755 || echo 644)" $$file "$(INSTALL_ROOT)/share/doc/inlay/$$file" || exit; \
	done

# The pages are found by their title line, since another program's may have a name that starts the same.
uninstall:
	rm -rf "$(INSTALL_ROOT)/bin/inlay" "$(INSTALL_ROOT)/include/inlay" "$(INSTALL_ROOT)/share/doc/inlay" \
	    "$(INSTALL_ROOT)/share/bash-completion/completions/inlay" "$(INSTALL_ROOT)/share/pkgconfig/inlay.pc"
	grep -lsZ '^\.TH INLAY.* "Inlay Manual"$$' "$(INSTALL_ROOT)"/share/man/man1/inlay*.1 | xargs -0 rm -f

deb: $(BUILD)/inlay
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
	    $(MAKE) -s install DESTDIR="$$stage/debian/inlay" PREFIX=/usr && \
	    packaging/make-deb "$$stage" "$(VERSION)" "$(DEB_MAINTAINER)" "$(DEB_FOLDER)"

# Debian's arm64 libraries are unpacked into the build, so the system needs no second architecture.
AARCH64_ROOT = $(abspath $(BUILD))/debian/arm64-host
AARCH64_PACKAGES := libc6 libgcc-s1 libzydis-dev libzydis4.0 libzycore-dev libzycore1.4 libelf-dev libelf1 libdw-dev \
	libdw1 libiberty-dev libzstd-dev libzstd1 libxxhash-dev libxxhash0 libjansson-dev libjansson4 zlib1g-dev zlib1g \
	liblzma5 libbz2-1.0 libcapstone-dev libcapstone4 liblapacke-dev
AARCH64_LIBRARIES = $(addprefix $(AARCH64_ROOT)/,usr/lib/aarch64-linux-gnu lib/aarch64-linux-gnu)

aarch64-host:
	scripts/fetch-debian arm64 $(AARCH64_ROOT) $(AARCH64_PACKAGES)
	$(MAKE) BUILD=$(BUILD)/aarch64-host CC=aarch64-linux-gnu-gcc CPPFLAGS='-isystem $(AARCH64_ROOT)/usr/include' \
	    LDFLAGS='$(foreach folder,$(AARCH64_LIBRARIES),-L$(folder) -Wl,-rpath-link=$(folder))' all
