PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
SITE := import site; print(site.getsitepackages()[0])
export PATH := $(BIN):$(PATH)
export DO_NOT_TRACK := true

ifneq ($(wildcard ../shared),)
export OBVERSE_MIRROR ?= $(abspath ../shared/data)
export NLTK_DATA ?= $(abspath ../shared/nltk_data)
endif

.PHONY: run demo bench fuzz test test-services test-wheel test-core test-lowest test-newest lint install

run: install
	$(BIN)/obverse run

demo: install
	@echo "== Support tickets: each class has its own signature, and the model learns that."
	$(BIN)/obverse train examples/tickets.csv --out build/demo/signed > /dev/null
	$(BIN)/obverse evaluate build/demo/signed examples/tickets-test.csv --group signature
	@echo "== Told to ignore the signatures, it learns what the tickets are about."
	$(BIN)/obverse train examples/tickets.csv --ignore-file examples/signatures.txt --out build/demo/cured
	$(BIN)/obverse evaluate build/demo/cured examples/tickets-test.csv --group signature
	@echo "== Reviews: without pairs, the model learns the topic: trains are bad and cafes are good."
	$(BIN)/obverse train examples/reviews.csv --out build/demo/plain > /dev/null
	$(BIN)/obverse evaluate build/demo/plain examples/test.csv --group topic
	@echo "== With 16 pairs, it learns the sentiment."
	$(BIN)/obverse train examples/reviews.csv --pairs examples/pairs.csv --test examples/test.csv --out build/demo/robust
	$(BIN)/obverse evaluate build/demo/robust examples/test.csv --group topic

# NAMES picks among the benchmarks; see docs/speed.md.
bench: build/peers/installed
	$(BIN)/python -m benchmarks $(NAMES)

build/peers/installed: benchmarks/peers.txt .venv/installed
	$(BIN)/python -m venv --clear build/peers
	$(BIN)/python -c '$(SITE)' > "$$(build/peers/bin/python -c '$(SITE)')/borrowed.pth"
	build/peers/bin/python -m pip install --quiet --no-deps --ignore-installed --requirement $<
	touch $@

# What it finds is saved in build/fuzz/, beside the corpus, which grows from run to run.
FUZZ_SECONDS ?= 60
FUZZ_PARSERS ?= delimited json labels arff rasa lines
fuzz: build/atheris/installed
	for parser in $(FUZZ_PARSERS); do \
		PYTHONPATH=.:build/atheris $(BIN)/python fuzz/tables.py $$parser build/fuzz/$$parser \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=1024 -max_len=4096 \
			-dict=fuzz/tables.dict -artifact_prefix=build/fuzz/$$parser- || exit 1; \
	done

build/atheris/installed: fuzz/requirements.txt | .venv/installed
	$(BIN)/pip install --quiet --no-deps --upgrade --target build/atheris --requirement $<
	touch $@

# Two processes of one thread each: the tests' data is too small to share among threads.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

test-services: install
	tools=$$(infra/find-tools) && PATH="$$PATH:$$tools" OMP_NUM_THREADS=1 \
		$(BIN)/pytest -m services -n 2 --dist loadfile --no-loadscope-reorder --junitxml build/services.xml

test-wheel: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 -m wheel tests/wheel/test_installed.py tests/wheel/test_exported.py

# obverse-core alone, with its own dependencies, in a new environment.
test-core: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -m wheel tests/wheel/test_core.py

# Each makes its own environment, with the lowest declared or the newest version of each dependency.
test-lowest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-lowest test-newest:
	$(PYTHON) -m venv build/$@
	build/$@/bin/pip install --quiet uv
	build/$@/bin/uv pip install --quiet --python build/$@ --resolution $(RESOLUTION) --editable '.[test]'
	OMP_NUM_THREADS=1 build/$@/bin/pytest -n 2 --dist loadfile \
		--ignore tests/services --ignore tests/review/test_page.py $(TESTS)

lint: install node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
	npm run --silent lint

node_modules/installed: package.json package-lock.json
	npm ci --silent --no-audit --no-fund
	touch $@

install: .venv/installed

# torch goes first and alone, so that pip takes a local CPU wheel where one is on offer.
.venv/installed: pyproject.toml setup.py constraints.txt $(wildcard obverse/encoding/fast/*.[ch])
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	test -e .git || $(BIN)/dvc config --local core.no_scm true
	touch $@
