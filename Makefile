# make train ARGS="task=reach seed=1" passes overrides on. PYTHON=python3.12 chooses the interpreter.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: setup outside lerobot train test test-all test-quick lint format docs browser

setup: $(READY)

$(READY): setup.py constraints.txt scripts/setup.sh
	PYTHON="$(PYTHON)" bash scripts/setup.sh >&2
	@touch $@

# The outside simulators need an older MuJoCo, and so an environment of their own.
outside: .venv-outside/ready

.venv-outside/ready: setup.py constraints.txt scripts/setup.sh
	PYTHON="$(PYTHON)" bash scripts/setup.sh outside >&2
	@touch $@

# LeRobot needs Python 3.12, and pins its own torch.
lerobot: .venv-lerobot/ready

.venv-lerobot/ready: setup.py scripts/setup.sh
	PYTHON="$(PYTHON)" bash scripts/setup.sh lerobot >&2
	@touch $@

train: $(READY)
	@exec $(BIN)/robot-rl train $(ARGS)

# Idle BLAS threads would spin, and take the cores from the other workers.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --dist loadgroup --no-loadscope-reorder

test: $(READY)
	@$(MAKE) --no-print-directory --jobs=2 lint test-quick
	$(PYTEST) -n 2 -m learns

test-all: test
	$(PYTEST) tests/slow

# One worker for the real-time tests, and one for each core. ARGS="-k reset" chooses tests.
# Hundreds of nodes start, and with PYTHONDONTWRITEBYTECODE each would compile the package again.
test-quick: $(READY) browser
	@$(BIN)/python -m compileall -q robot_rl
	$(PYTEST) -n 3 -m "not learns" $(ARGS)

# Only the console's tests need a browser.
browser:
	@bash scripts/setup.sh browser >&2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The tables of keys in docs/configuration.md.
docs: $(READY)
	$(BIN)/python tests/contracts/key_table.py
