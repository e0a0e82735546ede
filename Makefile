PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
QUIETLY := --quiet --disable-pip-version-check

.PHONY: study study-pages study-pdf
.PHONY: help install demo test test-all test-systems catalogue reference lint format bench dashboards schemas pins

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 14

install: $(INSTALLED) ## Put memcurve in .venv

demo: $(INSTALLED) ## Measure five systems, and name the report
	$(BIN)/memcurve run plans/demo.yaml

test: $(INSTALLED)-dev ## Run the quick tests; ARGS go to pytest
	$(BIN)/pytest -n 2 $(ARGS)

test-all: $(INSTALLED)-dev ## Run the slow ones too, with real servers, models and containers
	$(BIN)/pytest -n 2 --slow $(ARGS)

test-systems: $(INSTALLED)-dev ## Install and check every memory product; or PRODUCTS=mem0,zep
	MEMCURVE_TEST_PRODUCTS=$(or $(PRODUCTS),all) $(BIN)/pytest -n 2 --slow -m "product and not docker" $(ARGS)

lint: $(INSTALLED)-dev ## Check style, types and imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)-dev ## Mend style
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: $(INSTALLED) ## Measure the lab's own overhead, on a quiet machine
	$(BIN)/python -m benchmarks $(ARGS)

study: $(INSTALLED) ## Measure the parts of the study that are not yet kept; or PARTS=agents,load
	$(BIN)/python -m study measure $(PARTS) $(if $(KEEP_FAILED),--keep-failed)

study-pages: $(INSTALLED) ## Write the study's pages again from its measurements
	$(BIN)/python -m study pages

CHROMIUM ?= chromium
study-pdf: study-pages ## Print the study to runs/study.pdf, with Chromium or CHROMIUM=google-chrome
	@mkdir -p runs
	$(CHROMIUM) --headless --disable-background-networking --no-pdf-header-footer $$(test $$(id -u) = 0 && echo --no-sandbox) \
		--print-to-pdf=runs/study.pdf study/study.html

dashboards: $(INSTALLED)-dev ## Write Grafana's dashboards again
	cd grafana && $(abspath $(BIN))/python -m memcurve_dashboards dashboards

schemas: $(INSTALLED)-dev ## Draw the databases' diagrams again
	$(BIN)/python -m tests.adapters.diagrams

catalogue: $(INSTALLED) ## Write the table of all systems again
	$(BIN)/python -m tests.products.catalogue

reference: $(INSTALLED)-dev ## Write the manual's generated tables again
	$(BIN)/python -m tests.docs.reference

PIN = $(BIN)/uv pip compile -q --universal --python-version $${oldest:-3.11} --no-annotate --no-header
pins: $(BIN)/uv ## Write the requirements files again from pyproject.toml
	$(PIN) pyproject.toml -o requirements.txt
	$(PIN) --group dev -c requirements.txt -o requirements-dev.txt
	$(PIN) --group cluster -c requirements.txt -c requirements-dev.txt -o requirements-ray.txt
	$(PIN) --group adapter-host -c requirements.txt -o controller/memcurve/containers/runtime/requirements.txt
	for own in $$(find adapters-svc -name 'requirements*.in'); do \
		oldest=$$(sed -n 's/^python: "\(.*\)"/\1/p' $${own%/*}/*.yaml); $(PIN) --group adapter-host $$own -o $${own%.in}.txt; done

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(PYTHON) -m pip --version >/dev/null 2>&1 || \
		{ echo "This Python has neither venv nor pip. On Debian or Ubuntu: apt install python3-venv" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV) >/dev/null 2>&1 && $(BIN)/python -m pip install $(QUIETLY) uv || \
		{ $(PYTHON) -m venv --without-pip $(VENV) && $(PYTHON) -m pip --python $(BIN)/python install $(QUIETLY) uv; }

$(INSTALLED): pyproject.toml requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.txt -e .
	@touch $@

$(INSTALLED)-dev: $(INSTALLED) requirements-dev.txt requirements-ray.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-dev.txt -r requirements-ray.txt
	@touch $@
