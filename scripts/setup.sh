#!/usr/bin/env bash
# Makes .venv with everything needed to train and test. Run it through `make setup`.
# With the argument `browser`, as from `make test`, it only installs Chromium.
# With `outside`, as from `make outside`, it makes .venv-outside, with the simulators of docs/simulation.md.
# With `lerobot`, as from `make lerobot`, it makes .venv-lerobot, in which LeRobot's checkpoints run.
set -euo pipefail
cd "$(dirname "$0")/.."
python="${PYTHON:-python3}"
venv=.venv
[ "${1:-}" != outside ] || venv=.venv-outside
pip=("$venv/bin/python" -m pip --disable-pip-version-check)

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
  echo "robot_rl needs Python 3.10 or later. Try: make setup PYTHON=python3.12" >&2
  exit 1
fi

# Installs Debian packages if that needs no password, and otherwise says what to run.
install_system() {
  local as_root=() patient=(-o DPkg::Lock::Timeout=300)  # an automatic update may hold the lock
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  if ! { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get "${patient[@]}" install -y -qq --no-install-recommends "$@"; }; then
    echo "Install these system packages, or your system's equivalents, then run make again:" >&2
    echo "  sudo apt-get install $*" >&2
    exit 1
  fi
}

if [ "${1:-}" = browser ]; then
  command -v chromium chromium-browser google-chrome >/dev/null || install_system chromium fonts-dejavu-core
  exit
fi

if [ "${1:-}" = lerobot ]; then
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    echo "LeRobot needs Python 3.12 or later. Try: make lerobot PYTHON=python3.12" >&2
    exit 1
  fi
  "$python" -m venv .venv-lerobot
  touch .venv-lerobot/COLCON_IGNORE
  exec .venv-lerobot/bin/python -m pip --disable-pip-version-check install --quiet --editable ".[train,lerobot]"
fi

"$python" -c 'import ensurepip' 2>/dev/null || install_system python3-venv

# A sourced ROS 2 brings its own rclpy, whose libraries must never meet those of the wheels.
if [ -n "${ROS_DISTRO:-}" ] && "$python" -c 'import rclpy' 2>/dev/null; then
  extra=train
  "$python" -m venv --system-site-packages "$venv"
else
  extra=ros
  "$python" -m venv "$venv"
fi
touch "$venv/COLCON_IGNORE"

# PyPI's torch is the CUDA build, several GB. Without a GPU, take the CPU build: from pip's own
# sources if they have it, else from PyTorch's. If neither does, PyPI's runs on the CPU too.
if ! nvidia-smi -L >/dev/null 2>&1; then
  cpu_torch=(install --quiet --no-deps "$(grep -o '^torch==[0-9.]*' constraints.txt)+cpu")
  "${pip[@]}" "${cpu_torch[@]}" 2>/dev/null ||
    "${pip[@]}" "${cpu_torch[@]}" --retries 1 --index-url https://download.pytorch.org/whl/cpu ||
    echo "No CPU build of torch was found; taking the default build." >&2
fi

has_library() { "$venv/bin/python" -c 'import ctypes, sys; [ctypes.CDLL(name) for name in sys.argv[1:]]' "$@" 2>/dev/null; }
if [ "${1:-}" = outside ]; then
  grep -v '^mujoco' constraints.txt >"$venv/constraints.txt"
  "${pip[@]}" install --quiet --constraint "$venv/constraints.txt" --editable ".[train,data,pretrained]" \
    mujoco==3.3.0 gym-hil==0.1.14 metaworld==3.1.2 numba pygame 'pymunk<7' shapely termcolor pytest pytest-timeout
  # Their own lists ask for a second OpenCV, among other things. What they import is above.
  "${pip[@]}" install --quiet --no-deps gym-pusht==0.1.8 robosuite==1.5.2
else
  "${pip[@]}" install --quiet --constraint constraints.txt --editable ".[$extra,data,franka,opencv,openpi,pretrained,ray,realsense,so101,spacemouse,test]"
  # For the tests. Its own list asks for NumPy 1.
  "${pip[@]}" install --quiet --no-deps openpi-client==0.1.2
  has_library libusb-1.0.so.0 libhidapi-hidraw.so.0 || install_system libusb-1.0-0 libhidapi-hidraw0
fi

can_render() { "$venv/bin/python" -c 'from robot_rl.twin.opengl import backend; print("Rendering with", backend())'; }
if ! can_render 2>/dev/null; then
  install_system libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libosmesa6
  can_render
fi
