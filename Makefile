# The everyday commands. CMake does the building; pass it options in CMAKE_FLAGS.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
export CMAKE_BUILD_PARALLEL_LEVEL = $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all install uninstall package demo test test-pip bench peers gpu-check fuzz race-check coverage \
	test-aarch64 record-api lint clean

## The library and the command, as build/pentad; and build/pentad-mpi where there is MPI.
all:
	@scripts/install-packages build
	@cmake -S . -B "$(BUILD)" --log-level=WARNING -DPENTAD_TESTS=OFF $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)"

## make install [PREFIX=/usr/local] [DESTDIR=], and uninstall with the same.
install uninstall: all
	@DESTDIR="$(DESTDIR)" scripts/install $@ "$(BUILD)" "$(PREFIX)"

## The same files as Debian packages, in build/.
package: all
	@scripts/install-packages package
	@cmake -S . -B "$(BUILD)" --log-level=WARNING -DCMAKE_INSTALL_PREFIX=/usr
	@cpack --config "$(BUILD)/CPackConfig.cmake" -B "$(BUILD)"

## All five engines, verified, and a page of figures.
demo: all
	@"$(BUILD)/pentad" demo -o "$(BUILD)/demo.html"

## Every test. Those that need a GPU are skipped without one.
test:
	@scripts/install-packages build test
	@cmake -S . -B "$(BUILD)" --log-level=WARNING -DPENTAD_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)"
	@$$(scripts/install-packages --python) scripts/run_tests.py "$(BUILD)" --jobs $(JOBS)

## Every way to install the Python package. It downloads from PyPI, and builds several times.
test-pip:
	@scripts/install-packages build test venv
	@$$(scripts/install-packages --python) -m pytest -q -rsP -n$(JOBS) --dist=loadgroup tests/pip

## make bench [CASES="nbody qtm-index"] [BACKEND=cpu]
bench: all
	@"$(BUILD)/pentad" bench $(CASES) --backend $(or $(BACKEND),auto)

## make peers [PEERS=...]: the same work by Pentad and by other libraries, side by side.
peers: $(if $(PEERS_PYTHON),all)
	@$(if $(PEERS_PYTHON),,scripts/install-packages build venv)
	@PENTAD_BUILD="$$(realpath "$(BUILD)")" CMAKE_ARGS="$(CMAKE_FLAGS)" bench/peers/run $(PEERS)

## make gpu-check [ENGINE=qtm]: the tests on this GPU, then under compute-sanitizer. Offline.
gpu-check:
	@cmake -S . -B "$(BUILD)-gpu" --log-level=WARNING -DPENTAD_CUDA=ON \
		-DCMAKE_CUDA_ARCHITECTURES=native $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)-gpu"
	@$$(scripts/install-packages --python) scripts/run_tests.py "$(BUILD)-gpu" --jobs $(JOBS) --gpu $(ENGINE)

## make fuzz [TARGETS="images matlab"] [SECONDS=600]: libFuzzer on the readers, one after another.
fuzz:
	@scripts/install-packages build test fuzz
	@cmake -S . -B "$(BUILD)-fuzz" --log-level=WARNING -DPENTAD_FUZZ=ON -DCMAKE_C_COMPILER=clang-22 \
		-DPENTAD_CUDA=OFF -DPENTAD_MPI=OFF $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)-fuzz" --target fuzzers
	@scripts/fuzz "$(BUILD)-fuzz" $(or $(SECONDS),600) $(TARGETS)

## Adds what is new in the API to tests/api/record/. It refuses a break.
record-api:
	@cmake -S . -B "$(BUILD)" --log-level=WARNING -DPENTAD_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)"
	@PENTAD_RECORD_API=1 $$(scripts/install-packages --python) scripts/run_tests.py "$(BUILD)" record

LIBRARY_ALONE = --log-level=WARNING -DPENTAD_CUDA=OFF -DPENTAD_MPI=OFF -DPENTAD_CLI=OFF
SMALL_C_TESTS = PENTAD_TEST_SMALL=1 OMP_WAIT_POLICY=passive ctest -j$(JOBS) --output-on-failure \
	--no-tests=error --test-dir

## make race-check [PROGRAM=test_core_threads]: the library's tests under ThreadSanitizer.
race-check:
	@scripts/install-packages build test
	@cmake -S . -B "$(BUILD)-races" $(LIBRARY_ALONE) -DPENTAD_RACES=ON $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)-races" $(if $(PROGRAM),--target $(PROGRAM) planted_race)
	@TSAN_OPTIONS="suppressions='$(CURDIR)/tests/races/intended.supp'" \
		$(SMALL_C_TESTS) "$(BUILD)-races" -R '^(planted_race|$(or $(PROGRAM),test_))'

## The share of the library's host lines that its C tests reach, which must be 90 % or more.
coverage:
	@scripts/install-packages build test coverage
	@cmake -S . -B "$(BUILD)-coverage" $(LIBRARY_ALONE) -DPENTAD_COVERAGE=ON $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)-coverage"
	@find "$(BUILD)-coverage" -name '*.gcda' -delete
	@$(SMALL_C_TESTS) "$(BUILD)-coverage" -R '^test_'
	@gcovr --filter src/ --print-summary --fail-under-line 90 "$(BUILD)-coverage/src"

## The library and the command built for 64-bit Arm, and their C tests under qemu-user.
test-aarch64:
	@scripts/install-packages build aarch64
	@scripts/unpack-arm64 "$(BUILD)-aarch64/arm64"
	@cmake -S . -B "$(BUILD)-aarch64" --log-level=WARNING --toolchain cmake/aarch64.cmake \
		--no-warn-unused-cli -DPENTAD_CUDA=OFF -DPENTAD_MPI=OFF $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)-aarch64"
	@$(SMALL_C_TESTS) "$(BUILD)-aarch64"

lint:
	@scripts/install-packages build test venv lint
	@scripts/lint

clean:
	rm -rf "$(BUILD)" $(foreach kind,gpu fuzz races coverage aarch64,"$(BUILD)-$(kind)") \
		build-sanitize build-lint build-peers build-test-tools
