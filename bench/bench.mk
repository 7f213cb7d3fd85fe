# `make bench BENCH='--configs run,count --sections speed'`; bench/run --help lists the options.
.PHONY: bench

bench:
	@scripts/install-packages build bench
	@$(MAKE) $(PARALLEL_MAKE_FLAGS) all
	@$(WITH_BUILD) bench/run $(BENCH)
