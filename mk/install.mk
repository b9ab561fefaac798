# Installing, and the Debian package. The default prefix is off the linker's search path, so that
# installing switches nothing: see docs/switching.md.

PREFIX ?= /opt/ferropmix
VERSION := $(shell sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' Cargo.toml)
HEADERS := $(notdir $(wildcard include/*.h))
# Build systems compare this with OpenPMIx's release numbers.
PMIX_API_VERSION := 5.0.8
root = $(DESTDIR)$(PREFIX)

DEB_ARCH = $(shell dpkg --print-architecture)
DEB = $(OUT)/ferropmix_$(VERSION)_$(DEB_ARCH).deb
DEB_TREE := $(OUT)/deb

.PHONY: install uninstall deb
# `install` replaces a file instead of writing into it, so running jobs keep the library that they mapped.
install: $(LIB) $(EXAMPLES)
	install -Dm 755 $(LIB) "$(root)/lib/libpmix.so.2"
	ln -sf libpmix.so.2 "$(root)/lib/libpmix.so"
	install -Dm 644 -t "$(root)/include" $(HEADERS:%=include/%)
	sed 's/@VERSION@/$(VERSION)/; s/@PMIX_API_VERSION@/$(PMIX_API_VERSION)/' dist/pmix.pc.in | \
		install -Dm 644 /dev/stdin "$(root)/lib/pkgconfig/pmix.pc"
	install -Dm 755 -t "$(root)/bin" dist/with-pmix
	install -Dm 755 -t "$(root)/libexec/ferropmix" $(EXAMPLES)
	install -Dm 644 -t "$(root)/share/doc/ferropmix" $(wildcard README.md docs/*.md docs/*.svg)
	install -Dm 644 -t "$(root)/share/doc/ferropmix/examples" examples/*.c examples/*.py

uninstall:
	rm -f $(foreach file,lib/libpmix.so.2 lib/libpmix.so lib/pkgconfig/pmix.pc bin/with-pmix $(HEADERS:%=include/%),"$(root)/$(file)")
	rm -rf "$(root)/libexec/ferropmix" "$(root)/share/doc/ferropmix"

deb: $(LIB) $(EXAMPLES)
	rm -rf $(DEB_TREE)
	umask 022 && mkdir -p $(DEB_TREE)/DEBIAN $(DEB_TREE)/usr/bin $(DEB_TREE)/debian
	$(MAKE) --no-print-directory install DESTDIR=$(DEB_TREE) PREFIX=/opt/ferropmix
	ln -s ../../opt/ferropmix/bin/with-pmix $(DEB_TREE)/usr/bin/with-pmix
	cp dist/control $(DEB_TREE)/debian/control
	printf 'ferropmix ($(VERSION)) unstable; urgency=low\n\n  * Built from source.\n\n -- ferropmix <root@localhost>  %s\n' "$$(date -R)" \
		>$(DEB_TREE)/debian/changelog
	cd $(DEB_TREE) && dpkg-shlibdeps opt/ferropmix/lib/libpmix.so.2 && dpkg-gencontrol -P. && rm -r debian
	dpkg-deb --root-owner-group --build $(DEB_TREE) $(DEB)
