"""The wheel holds all that a run needs."""

import os
import shutil
import subprocess
import sys
import zipfile

from helpers import ROOT, TINY


def test_the_wheel_trains_from_any_folder(start, tmp_path):
    def ignored(folder, names):
        at_root = ("runs", "build") if folder == str(ROOT) else ()  # the package has a `runs` of its own
        return shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", *at_root)(folder, names)

    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=ignored)
    build = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "-w",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, timeout=120)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert sum(name.endswith(".launch.py") for name in wheel.namelist()) == 5
        assert {f"robot_rl/processes/{name}.xml" for name in ("loopback", "peers", "fleet")} <= set(wheel.namelist())
        assert "robot_rl/console/page/index.html" in wheel.namelist()
        assert {"robot_rl/config/cell.rviz", "robot_rl/sim/arms/so101.urdf"} <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    arguments = ["train", *TINY, "transport=local", "stop.robot_minutes=0.05", "run_dir=run"]
    assert start(*arguments, program=[sys.executable, "-m", "robot_rl"], env=environment).finish()["episodes"]
    assert '"commit": null' in (tmp_path / "run" / "run.json").read_text()  # so it was not the checkout that ran
